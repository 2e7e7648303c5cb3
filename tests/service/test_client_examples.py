"""The examples of docs/clients.md, as they stand there."""

import os
import re
import subprocess
import sys
from pathlib import Path

from aligner.samples import samples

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
