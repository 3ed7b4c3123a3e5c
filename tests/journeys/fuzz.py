"""Send schemathesis's requests to the demo, as its owner and as an agent: `make fuzz`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.journeys.harness import HARK, OWNER, Instance, new_token

# Made-up names would meet little but 404.
CONFIG = """
[dictionaries.codes]
values = ["V-001"]
[dictionaries.records]
values = {ids}
[parameters]
"path.code" = {{ dictionary = "codes", probability = 0.9 }}
"path.id" = {{ dictionary = "records", probability = 0.9 }}
"""


def fuzz(as_owner):
    with tempfile.TemporaryDirectory() as folder:
        hark = Instance(Path(folder), **OWNER, HARK_RATE_LIMIT="0")
        with hark.serving("--demo"), hark.signed_in() as owner:
            records = owner.get("/api/v1/projects/V-001/records/?status=all&limit=200").json()
            ids = [each["id"] for each in records["results"]]
            Path(folder, "schemathesis.toml").write_text(CONFIG.format(ids=ids))
            cookies = "; ".join(f"{name}={value}" for name, value in owner.cookies.items())
            person = [f"Cookie: {cookies}", f"X-CSRFToken: {owner.cookies['csrftoken']}"]
            headers = person if as_owner else [f"Authorization: Bearer {new_token(owner)}"]
            command = [HARK.with_name("schemathesis"), "run", f"{hark.url}/api/v1/schema/"]
            command += ["--checks=not_a_server_error", "--seed=1", "--max-examples=25"]
            command += ["--phases=coverage,fuzzing", "--exclude-method=DELETE" * as_owner]
            command += [f"--header={each}" for each in headers]
            failed = subprocess.run(filter(None, command), cwd=folder).returncode
        if failed:
            print(hark.log.read_text()[-20_000:])
        return failed or hark.run("verify").returncode


if __name__ == "__main__":
    sys.exit(any([fuzz(as_owner=True), fuzz(as_owner=False)]))
