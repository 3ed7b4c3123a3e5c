"""How fast each limit refuses under a memory cap, and how the text patterns' time grows."""

import base64
import resource
import time
import timeit
from functools import partial

from benchmarks.stage import Stage, installed, peak
from hark.common import limits
from hark.common.text.globs import covers
from hark.common.text.secrets import scrub
from tests.journeys.harness import eventually
from tests.journeys.load import PROJECT

CAP = 512 * 2**20
# Beginnings of what each pattern looks for, repeated so that no match ever completes
NEAR_SECRETS = [
    *("a", "A1", " ", "\n", "-", "=", '"', "\\", "a_", "a.", "a:", "a://", "a://b:", "://a:b"),
    *("-----BEGIN ", "-----BEGIN PRIVATE KEY-----", "-----BEGIN PRIVATE KEY-----\nAAAA\n", "eyJ"),
    *("eyJaaaaaaaaaaaa.", "sk-", "ghp_", "xoxb-", "password", "password=", 'password="', "token "),
    *("password is ", "--password ", "mysql ", "mysql -p", "Authorization: ", "Bearer ", "secret:"),
]
HARD_GLOBS = [("*a" * 20 + "b", "a"), ("**/a/" * 20 + "b", "a/"), ("{a,b}*" * 20 + "c", "ab")]


def oversized(stage):
    def note(**fields):
        arguments = {"venture": "V-001", "kind": "note", "title": "Large"} | fields
        params = {"name": "add_journal_entry", "arguments": arguments}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return lambda: stage.agent.post("/mcp", json=message)

    def imported(**body):
        def send():
            answer = stage.agent.post(f"{PROJECT}imports/", json=body)
            if answer.is_success:  # one large document is skipped, and the rest goes on
                state = partial(stage.agent.get, f"/api/v1/imports/{answer.json()['batch']}/")
                eventually(lambda: state().json()["skipped"])
                return state()
            return answer

        return send

    def streamed(client, path, mebibytes, **headers):
        content = (bytes(2**20) for _ in range(mebibytes))
        return lambda: client.post(path, content=content, headers=headers)

    document = base64.b64encode(b"a" * (limits.DOCUMENT_BYTES + 1)).decode()
    parts = f"imports/{stage.post('projects/V-001/imports/', more=True)['batch']}/files/"
    for start in range(0, limits.IMPORTED_FILES, 200):
        files = [{"path": f"{start + at}.md", "content": ""} for at in range(200)]
        stage.post(parts, files=files, more=True)
    archive = {
        "Content-Length": str(1100 * 2**20),
        "Content-Type": "multipart/form-data; boundary=x",
    }
    return {
        "title": note(title="a" * 4_000_000),
        "text": note(body="a" * 4_000_000),
        "list": note(keywords=["a"] * 900_000),
        "request": streamed(stage.agent, "/mcp", 64),
        "document": imported(files=[{"path": "adr/1.md", "content": document}]),
        "import": lambda: stage.owner.post(f"/api/v1/{parts}", json={"files": files}),
        "archive": streamed(stage.owner, "/restore/", 1100, **archive),
    }


def refusals():
    with installed() as hark, hark.serving() as server, hark.signed_in() as owner:
        stage = Stage(hark, owner)
        stage.post("projects/", name="Bench")
        resource.prlimit(server.pid, resource.RLIMIT_DATA, (CAP, CAP))
        for name, send in oversized(stage).items():
            start = time.perf_counter()
            answer = send()
            print(f"{name}: {time.perf_counter() - start:.2f} s, {answer.text[:300]}")
            assert "limit" in answer.text or "at most" in answer.text
        assert owner.get(f"{PROJECT}records/?status=all").json()["results"] == []
        print(f"Server's peak: {peak(server)}")


def growth(function, piece, length):
    """The time at a length, and how many times that of a tenth of it this is."""
    short, long = (
        min(timeit.repeat(partial(function, piece * (size // len(piece))), number=1, repeat=3))
        for size in (length // 10, length)
    )
    return long / short, long, piece


def patterns():
    for name, results in {
        "scrub": [growth(scrub, piece, limits.TEXT) for piece in NEAR_SECRETS],
        "glob": [growth(partial(covers, glob), piece, 20_000) for glob, piece in HARD_GLOBS],
    }.items():
        factor, _, piece = max(results)
        print(
            f"{name}: ten times the text takes at most {factor:.0f} times as long ({piece!r}); "
            f"slowest {max(seconds for _, seconds, _ in results):.2f} s"
        )


if __name__ == "__main__":
    patterns()
    refusals()
