"""Send schemathesis's requests to the demo, as its owner and as an agent: `make fuzz`."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.journeys.harness import HARK, OWNER, Instance, new_token
from tests.journeys.load import PROJECT

# Made-up names would meet little but 404.
CONFIG = """
[dictionaries.codes]
values = ["V-001"]
[dictionaries.records]
values = {ids}
[dictionaries.batches]
values = {batches}
[parameters]
"path.batch" = {{ dictionary = "batches", probability = 0.9 }}
"path.code" = {{ dictionary = "codes", probability = 0.9 }}
"path.id" = {{ dictionary = "records", probability = 0.9 }}
"""


def fuzz(as_owner):
    with tempfile.TemporaryDirectory() as folder:
        hark = Instance(Path(folder), **OWNER, HARK_RATE_LIMIT="0")
        with hark.serving("--demo"), hark.signed_in() as owner:
            records = owner.get(f"{PROJECT}records/?status=all&limit=200").json()
            ids = [each["id"] for each in records["results"]]
            cookies = "; ".join(f"{name}={value}" for name, value in owner.cookies.items())
            person = {"Cookie": cookies, "X-CSRFToken": owner.cookies["csrftoken"]}
            headers = person if as_owner else {"Authorization": f"Bearer {new_token(owner)}"}
            begin = partial(owner.post, f"{PROJECT}imports/", json={"more": True}, headers=headers)
            batches = [begin().json()["batch"] for _ in range(20)]
            Path(folder, "schemathesis.toml").write_text(CONFIG.format(ids=ids, batches=batches))
            command = [HARK.with_name("schemathesis"), "run", f"{hark.url}/api/v1/schema/"]
            command += ["--checks=not_a_server_error", "--seed=1", "--max-examples=25"]
            command += ["--phases=coverage,fuzzing"]
            command += [f"--header={name}: {value}" for name, value in headers.items()]
            failed = subprocess.run(command, cwd=folder).returncode
        if failed:
            print(hark.log.read_text()[-20_000:])
        return failed or hark.run("verify").returncode


if __name__ == "__main__":
    sys.exit(any([fuzz(as_owner=True), fuzz(as_owner=False)]))
