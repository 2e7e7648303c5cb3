"""Schemathesis over the OpenAPI document of a throwaway server: no call may get a 5xx."""

import argparse
import os
import subprocess
import sys

from benchmarks.service.common import instance, report
from tests.running import ADMIN_KEY, SAYWELL, Server
from tests.service.speech import read_aloud

# Real ids for most calls, or they would all end at a 404. Erasure gets a learner of its own.
CONFIGURATION = """\
[dictionaries.ids]
values = ["{assessment}", "{job}"]
[dictionaries.learners]
values = ["a17"]
[dictionaries.classes]
values = ["7b"]
[dictionaries.languages]
values = ["fr", "de", "en"]

[parameters]
"path.id" = {{ dictionary = "ids", probability = 0.7 }}
"path.learner" = {{ dictionary = "learners", probability = 0.7 }}
"path.class" = {{ dictionary = "classes", probability = 0.7 }}
"query.language" = {{ dictionary = "languages", probability = 0.7 }}

[[operations]]
include-operation-id = "erase_learner"
parameters = {{ "path.learner" = "b2" }}
"""


def main(examples):
    with instance() as (folder, url), Server(folder, database_url=url) as server:
        assessment = read_aloud(server.client, learner="a17", school_class="7b", l1="de")[0]["id"]
        read_aloud(server.client, speeds=[1], learner="b2", school_class="7b")
        job = server.client.post("/v1/admin/adaptations", json={"language": "fr", "class": "7b"}).json()["id"]
        (folder / "schemathesis.toml").write_text(CONFIGURATION.format(assessment=assessment, job=job))
        command = [SAYWELL.with_name("schemathesis"), "run", f"{server.url}/openapi.json", "--seed", "1"]
        command += ["--header", f"Authorization: Bearer {ADMIN_KEY}", "--checks", "not_a_server_error"]
        command += ["--max-examples", str(examples), "--max-redirects", "0", "--continue-on-failure", "--no-color"]
        status = subprocess.call(command, cwd=folder, env=os.environ | {"no_proxy": "*"})
        log = server.log.read_text()
    print(*(line for line in log.splitlines() if '"level": "ERROR"' in line), sep="\n", file=sys.stderr)
    failures = log.count('"status": 5')
    return report({"requests": log.count('"message": "request"'), "5xx": failures}, not status and not failures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=50, help="for each call")
    sys.exit(main(**vars(parser.parse_args())))
