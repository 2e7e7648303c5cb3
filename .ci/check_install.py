"""Installs Saywell in a clean environment outside the checkout, makes it read-only, and uses it from a folder that has
an `app` package of its own.

    python .ci/check_install.py wheel    # a wheel built from the working tree, by way of its source archive
    python .ci/check_install.py git      # pip install git+file://…, which takes the last commit
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(CHECKOUT))
from tests.running import Server, environment, finished  # noqa: E402
from tests.service.speech import assess, read_aloud  # noqa: E402


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def install(source, folder):
    requirement = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", folder / "dist", CHECKOUT)
        (requirement,) = (folder / "dist").glob("*.whl")
    run(sys.executable, "-m", "venv", folder / "venv")
    run(folder / "venv/bin/pip", "install", "--quiet", requirement)
    run("chmod", "-R", "a-w", folder / "venv")
    return folder / "venv"


def use(venv, home):
    (home / "app").mkdir(parents=True)
    (home / "app/__init__.py").write_text("raise SystemExit('the wrong app')")
    # Root ignores file modes, unless it gives up that right.
    saywell = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    saywell.append(venv / "bin/saywell")
    os.environ.pop("PYTHONPATH", None)
    os.environ["XDG_CACHE_HOME"] = str(home / "cache")
    options = {"cwd": home, "env": environment(home)}

    run(*saywell, "migrate", **options)
    (clip,) = venv.rglob("fr-salut.wav")
    result = run(*saywell, "assess", clip, "--language", "fr", "--text", "Salut tout le monde", "--json", **options)
    assert json.loads(result)["status"] == "scored"
    with Server(home, "--workers", 2, command=saywell) as server:
        client = server.client
        assert assess(client, phones=None, text="Salut tout le monde")["status"] == "scored"
        for page in ("/docs", "/sign-in", "/practice"):
            linked = re.findall(r'(?:src|href)="(/[^"]+\.(?:js|css)[^"]*)"', client.get(page).raise_for_status().text)
            assert linked and all(client.get(address).is_success for address in linked), page
        read_aloud(client, learner="a17")
        job = client.post("/v1/admin/adaptations", json={"language": "fr", "learner": "a17"}).json()
        assert finished(client, job)["state"] == "succeeded"
        assert server.stop() == 0


def main(source):
    with tempfile.TemporaryDirectory(prefix="saywell-install-") as name:
        venv = install(source, Path(name))
        (packages,) = venv.glob("lib/*/site-packages")
        assert not any((packages / stray).exists() for stray in ("models", "migrations", "samples", "tests", "torch"))
        before = set(venv.rglob("*"))
        use(venv, Path(name, "home"))
        assert set(venv.rglob("*")) == before
    print(f"The {source} install works.")


if __name__ == "__main__":
    main(sys.argv[1])
