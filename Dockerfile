FROM python:3.11-slim-bookworm AS build

WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY aligner aligner
COPY app app
COPY migrations migrations
COPY models models
COPY samples samples
RUN python -m venv /opt/saywell && /opt/saywell/bin/pip install --no-cache-dir .


FROM python:3.11-slim-bookworm

RUN useradd --uid 10001 --create-home saywell \
    && install -d -o saywell -g saywell -m 0700 /data /var/cache/saywell
COPY --from=build /opt/saywell /opt/saywell
ENV PATH=/opt/saywell/bin:$PATH \
    SAYWELL_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/var/cache/saywell \
    PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/saywell

# In this stage, because Numba ties its cache to the times of the source files, which a copy may change.
RUN ["saywell", "warm"]

VOLUME /data
EXPOSE 8000
# On a processor other than the builder's, the first start compiles the kernels again.
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["saywell"]
CMD ["serve", "--host", "0.0.0.0"]
