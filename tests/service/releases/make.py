"""Makes this release's fixture: a small SQLite database, and what the service said of it. Never remake an old one.

python -m tests.service.releases.make
"""

import io
import json
import lzma
import subprocess
import tempfile
from pathlib import Path

import soundfile

from app import __version__
from tests.classroom.school import PLANTED, attempt, made, new_class, sign_up
from tests.running import SAYWELL, Server, environment, finished
from tests.service.speech import FRENCH, at_speed

FOLDER = Path(__file__).parent


def small(sample, speed):
    file = io.BytesIO()
    soundfile.write(file, *soundfile.read(io.BytesIO(at_speed(sample, speed))), format="OGG", subtype="OPUS")
    return file.getvalue()


def populate(server):
    """Gives a client's key, and the paths that read everything back."""
    admin = server.client
    (prompt,) = new_class(admin)["prompts"]
    sign_up(server.client_with(None), admin)
    made(admin.put("/v1/lexicon", json={"language": "fr", "word": "zalhu", "phones": "s a l y"}))
    for speed in (1.04, 1.06):
        for clip in FRENCH:
            attempt(admin, name=clip.id, audio=small(clip, speed))
    job = finished(admin, made(admin.post("/v1/admin/adaptations", json={"language": "fr", "learner": "a17"})))
    assert job["active"], job
    result = f"/v1/assessments/{attempt(admin, prompt_id=prompt['id'], **PLANTED)['id']}"
    made(admin.patch(f"{result}/corrections/3", json={"verdict": "accented"}))
    key = made(admin.post("/v1/admin/keys", json={"role": "client", "classes": ["7b"]}))["key"]
    paths = [result, f"{result}/corrections", "/v1/learners/a17/assessments", "/v1/learners/a17/progress"]
    return key, paths + [f"/v1/classes/7b/{name}" for name in ("learners", "prompt-lists", "lexicon")]


def main():
    with tempfile.TemporaryDirectory() as name, Server(Path(name)) as server:
        key, paths = populate(server)
        replies = {path: made(server.client.get(path)) for path in paths}
        subprocess.run([SAYWELL, "backup", f"{name}/copy.db"], env=environment(name), check=True)
        (FOLDER / f"{__version__}.db.xz").write_bytes(lzma.compress(Path(name, "copy.db").read_bytes()))
    document = json.dumps({"key": key, "replies": replies}, ensure_ascii=False)
    (FOLDER / f"{__version__}.json").write_text(document + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
