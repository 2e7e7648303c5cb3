"""The examples of docs/clients.md, as they stand there."""

import os
import re
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import soundfile

from aligner.samples import samples
from tests.service.speech import wav

SALUT = samples()["fr-salut"]


def example(language):
    page = (Path(__file__).parents[2] / "docs/clients.md").read_text(encoding="utf-8")
    return re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1]


def test_the_python_example(admin, live_url):
    key = admin.post("/v1/admin/keys", json={"role": "client", "classes": ["7b"]}).json()["key"]
    variables = os.environ | {"SAYWELL_URL": live_url, "SAYWELL_KEY": key, "no_proxy": "*", "PYTHONUTF8": "1"}

    printed = subprocess.check_output([sys.executable, "-c", example("python"), SALUT.audio], env=variables, text=True)

    assert printed.startswith("scored {'overall'")
    assert [line.split()[0] for line in printed.splitlines()[1:5]] == ["s", "a", "l", "y"]


@pytest.fixture
def front_end(tmp_path, settings):
    """An empty page on an origin of its own, which the service allows."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings.cors_origins = [f"http://127.0.0.1:{server.server_port}"]
        yield settings.cors_origins[0]
        server.shutdown()


@pytest.mark.browser
def test_the_browser_example(front_end, client_as, live_url, chromium, tmp_path):
    token = client_as("client", ["7b"]).post("/v1/learners/a17/tokens", json={"class": "7b"}).json()["token"]
    # The microphone opens a moment before the recorder starts.
    (tmp_path / "microphone.wav").write_bytes(wav(np.pad(soundfile.read(SALUT.audio)[0], 16_000)))
    page = chromium(microphone=tmp_path / "microphone.wav").new_page()
    page.goto(front_end)
    page.add_script_tag(content=example("js"))

    result = page.evaluate("(given) => recordAndAssess(...given)", [live_url, token, SALUT.text, 3])

    assert (result["status"], result["learner"], result["class"]) == ("scored", "a17", "7b")
    assert [word["text"] for word in result["words"]] == ["Salut", "tout", "le", "monde"]
