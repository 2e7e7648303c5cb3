"""Starting the service's processes."""

import ctypes
import gc
import multiprocessing
import os
import platform
import signal
import sys
import tempfile
import threading
from functools import partial
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn
from sqlalchemy.orm import Session
from uvicorn.supervisors import Multiprocess

from app.access.keys import has_instance_key, make_instance_key
from app.database import connect
from app.operations import logs
from app.schema import exclusive_transaction, migrate
from app.settings import Settings, usable_cores

if TYPE_CHECKING:
    from fastapi import FastAPI

# Time for the longest recordings in hand.
SHUTDOWN_SECONDS = 60
# Longer than the usual proxies keep an idle connection, so that it is never we who close it under a request.
KEEP_ALIVE_SECONDS = 75
# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def prepare_database(settings: Settings) -> None:
    """Migrate, and make the first admin key unless the settings hold one."""
    database = connect(settings.url)
    migrate(database)
    secret = None
    if settings.admin_key is None:
        with exclusive_transaction(database) as connection, Session(connection) as session:
            secret = None if has_instance_key(session) else make_instance_key(session)
    database.dispose()
    if secret:
        print(f"Admin key (shown only this once): {secret}", flush=True)


def _application(settings: Settings) -> "FastAPI":
    # Until the models are warm: loading makes many objects and no garbage.
    gc.disable()
    _give_large_arrays_back()
    from app.main import create_app

    logs.configure()
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_stop_with, args=(parent,), daemon=True).start()
    return create_app(settings)


def _give_large_arrays_back() -> None:
    """Left alone, glibc keeps freed blocks of up to 32 MB for each thread, and a long recording frees many."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 4 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 16 * 2**20)


def _stop_with(parent: BaseProcess) -> None:
    """Or the workers of a killed server would keep its port from the next one."""
    parent.join()
    signal.raise_signal(signal.SIGTERM)


def _find_room_for_kernels(settings: Settings) -> None:
    """Numba keeps compiled kernels beside their source or in the user's cache, and fails if it can write to neither."""
    if not any(os.access(folder, os.W_OK) for folder in (Path(__file__).parent, Path.home())):
        os.environ.setdefault("NUMBA_CACHE_DIR", str(settings.data_dir / "kernels"))


def serve(settings: Settings, host: str = "127.0.0.1", port: int = 8000, workers: int = 1) -> None:
    logs.configure()
    _find_room_for_kernels(settings)
    prepare_database(settings)
    if "engine_threads" not in settings.model_fields_set:
        settings = settings.model_copy(update={"engine_threads": max(1, usable_cores() // workers) + 1})
    config = uvicorn.Config(
        # A function, not a name to import: the current folder may hold an `app` of its own.
        partial(_application, settings),
        factory=True,
        host=host,
        port=port,
        workers=workers,
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        # The first start compiles the kernels.
        timeout_worker_healthcheck=120,
    )
    if workers == 1:
        # Uvicorn raises the signal again once it has finished the requests in hand.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        uvicorn.Server(config).run()
        return
    with tempfile.TemporaryDirectory(prefix="saywell-metrics-") as folder:
        os.environ.setdefault("PROMETHEUS_MULTIPROC_DIR", folder)
        Multiprocess(config, sockets=[config.bind_socket()]).run()


def work(settings: Settings) -> None:
    """Run jobs and the other background work until a signal comes."""
    _find_room_for_kernels(settings)
    from app.operations.background import background_work
    from app.services import Services

    logs.configure()
    services = Services(settings.model_copy(update={"run_jobs": True}))
    migrate(services.database)
    services.engine.warm()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: services.stopping.set())
    with background_work(services):
        # A signal that lands on another thread does not wake this one, and only this one can handle it.
        while not services.stopping.wait(0.2):
            pass
    services.close()
