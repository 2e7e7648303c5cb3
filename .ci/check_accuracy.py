"""Scores the quick accuracy sets over HTTP, and fails if a figure is outside its limit in `accuracy.toml`.

    python .ci/check_accuracy.py ../shared

There, each table is a set, with `at_most.FIGURE = …` and `at_least.FIGURE = …`.
"""

import json
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.running import ADMIN_KEY, Server


def faults(figures, limits):
    for name, limit in ({"failed_recordings": 0} | limits.get("at_most", {})).items():
        if not figures[name] <= limit:
            yield f"{name} is {figures[name]}, above {limit}"
    for name, limit in limits.get("at_least", {}).items():
        if not figures[name] >= limit:
            yield f"{name} is {figures[name]}, below {limit}"


def main(shared):
    sets, found = tomllib.loads(Path(__file__).with_name("accuracy.toml").read_text(encoding="utf-8")), []
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        for name, limits in sets.items():
            command = [sys.executable, shared / "tools/score.py", shared / f"speech/{name}.jsonl"]
            output = subprocess.check_output([*command, "--url", server.url, "--key", ADMIN_KEY], text=True)
            figures = json.loads(output.splitlines()[-1])
            print(name, figures, flush=True)
            found += [f"{name}: {fault}" for fault in faults(figures, limits)]
    return "\n".join(found) or None


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
