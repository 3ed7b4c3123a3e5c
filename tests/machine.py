"""A developer's machine, on which the real `hark` and `hark-hook` programs run."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import uvicorn
from starlette.responses import Response

from hark.asgi import create_app
from hark.client.checkout import Checkout
from hark.client.config import DEFAULT_SERVER
from hark.client.vouching import vouch
from tests.repo import git_environment

BIN = Path(sys.executable).parent
PAYLOADS = Path(__file__).parent / "client/hooks/payloads"

# Each step of a conversation, as the recorded payload that each harness sends for it. Cursor's are
# written from its documentation.
STEPS = ["start", "prompt", "before_edit", "edited", "passed", "failed", "commit", "said", "end"]
RECORDINGS = {
    "claude-code": "SessionStart UserPromptSubmit PreToolUse.Edit PostToolUse.Edit "
    "PostToolUse.Bash PostToolUseFailure PostToolUse.Bash.commit Stop SessionEnd",
    "codex": "SessionStart UserPromptSubmit PreToolUse.apply_patch.update "
    "PostToolUse.apply_patch.update PostToolUse.Bash PostToolUse.Bash.failed "
    "PostToolUse.Bash.commit Stop SessionEnd",
    "cursor": "sessionStart beforeSubmitPrompt preToolUse postToolUse postToolUse.Shell "
    "postToolUse.Shell.failed postToolUse.Shell.commit afterAgentResponse sessionEnd",
    "gemini": "SessionStart BeforeAgent BeforeTool.replace AfterTool.replace "
    "AfterTool.run_shell_command AfterTool.run_shell_command.failed "
    "AfterTool.run_shell_command.commit AfterAgent SessionEnd",
    "opencode": "experimental.chat.system.transform chat.message tool.execute.before.edit "
    "tool.execute.after.edit tool.execute.after.bash tool.execute.after.bash.failed "
    "tool.execute.after.bash.commit session.idle dispose",
}


class _Server(uvicorn.Server):
    """uvicorn's own looks only ten times a second, which hundreds of tests would wait for."""

    async def main_loop(self):
        while not self.should_exit:
            await asyncio.sleep(0.01)

    async def shutdown(self, sockets=None):
        for server in self.servers:
            server.close()
        while self.server_state.connections or self.server_state.tasks:
            for connection in list(self.server_state.connections):
                connection.shutdown()
            await asyncio.sleep(0.002)
        await self.lifespan.shutdown()


@contextmanager
def live_server():
    """Serve the test database, and keep every byte that clients send."""
    app = create_app()
    received = []
    outages = []

    @contextmanager
    def unavailable():
        outages.append(True)
        yield
        outages.pop()

    async def recording(scope, receive, send):
        async def receive_and_keep():
            message = await receive()
            received.append(message.get("body", b""))
            return message

        received.append(repr([scope.get(part) for part in ("path", "query_string")]).encode())
        received.extend(
            value for name, value in scope.get("headers", []) if name != b"authorization"
        )
        is_down = outages and scope["type"] == "http"
        await (Response(status_code=503) if is_down else app)(scope, receive_and_keep, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = _Server(uvicorn.Config(recording, log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            yield SimpleNamespace(url=url, sent=received, unavailable=unavailable)
        finally:
            server.should_exit = True
            thread.join()


class Machine:
    def __init__(self, home, folder, programs=BIN):
        self.home = home
        self.folder = folder
        self.programs = programs
        home.mkdir(exist_ok=True)
        self.environment = {"HOME": str(home), "PATH": str(Path(shutil.which("git")).parent)}
        self.environment |= {name: os.environ[name] for name in os.environ if "COVERAGE" in name}
        self.state = home / ".local/state/hark"

    def run(self, program, *arguments, stdin="", **variables):
        return subprocess.run(
            [self.programs / program, *arguments],
            input=stdin,
            cwd=self.folder,
            env=self.environment | variables,
            capture_output=True,
            text=True,
            timeout=60,
        )

    def hark(self, *arguments, exits=0, **options):
        result = self.run("hark", *arguments, **options)
        assert result.returncode == exits, result.stdout + result.stderr
        return (
            result.stdout if exits == 0 or "--json" in arguments else result.stdout + result.stderr
        )

    def json(self, *arguments, **options):
        return json.loads(self.hark(*arguments, "--json", **options))

    def sign_in(self, url, token):
        self.write(".config/hark/logins.json", json.dumps({url: {"token": token}}))
        self.configure(server=url)

    def settings(self):
        path = self.home / ".config/hark/settings.json"
        return json.loads(path.read_text()) if path.exists() else {}

    def configure(self, **changes):
        """A new server is that of every checkout, too."""
        settings = self.settings() | changes
        for entry in settings.get("checkouts", {}).values() if "server" in changes else ():
            entry["server"] = changes["server"]
        self.write(".config/hark/settings.json", json.dumps(settings))

    def write(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_bytes(text.encode())

    def join(self, code):
        """What `hark init` leaves, for whichever server the machine is signed in to."""
        self.write(self.folder / ".hark/project", f"{code}\n")
        self.vouch_for(self.folder, code)

    def vouch_for(self, folder, code):
        settings = self.settings()
        entry = {"server": settings.get("server", DEFAULT_SERVER)}
        vouch(Checkout(str(folder), code), entry)
        self.configure(checkouts=settings.get("checkouts", {}) | {str(folder): entry})

    def conversation(self, harness="claude-code", name="one", **variables):
        return Conversation(self, harness, name, variables)

    def spooled(self):
        """The files of the events that wait for delivery, oldest first."""
        return sorted(self.state.glob("projects/*/*/spool/*"))

    def stop_sync_processes(self):
        """One exits when its file names another, and hooks start none while that file is fresh."""
        for project in self.state.glob("projects/*/*"):
            (project / "sync-process.json").write_text("{}")
            with suppress(FileNotFoundError):  # it was just leaving, and has taken the file along
                os.utime(project / "sync-process.json", (2**32, 2**32))


class Conversation:
    """Replays one harness's recorded payloads, with a test's own words put in."""

    def __init__(self, machine, harness, name, variables):
        self.machine = machine
        self.harness = harness
        self.name = name
        self.variables = variables
        self.has_sync_process = False

    def payload(self, recording, swaps=()):
        file = PAYLOADS / self.harness / f"{recording}.json"
        text = file.read_text() if file.exists() else '{"input": {}, "output": {"text": "done"}}'
        for old, new in [("/repo", str(self.machine.folder)), *swaps]:
            text = text.replace(old, json.dumps(new)[1:-1])
        payload = json.loads(text)
        if self.harness == "opencode":  # what the plugin adds
            payload.setdefault("input", {})["sessionID"] = self.name
            return (
                payload
                | {"handler": recording, "cwd": str(self.machine.folder)}
                | _handler(recording)
            )
        return payload | dict.fromkeys(("session_id", "conversation_id"), self.name)

    def send(self, payload):
        stdin = payload if isinstance(payload, str) else json.dumps(payload)
        result = self.machine.run("hark-hook", self.harness, stdin=stdin, **self.variables)
        assert result.returncode == 0
        if not self.has_sync_process:  # so that tests decide when the spool is delivered
            self.machine.stop_sync_processes()
        return Reply(result)

    def step(self, step, *swaps, **fields):
        recording = RECORDINGS[self.harness].split()[STEPS.index(step)]
        reply = self.send(self.payload(recording, swaps) | fields)
        assert reply.errors == ""
        return reply

    def start(self, **fields):
        return self.step("start", **fields).context

    def say(self, words):
        return self.step("prompt", ("hello", words))

    def prompt(self, words):
        return self.say(words).context

    def before_edit(self, path, *swaps):
        return self.step("before_edit", ("a.txt", path), *swaps)

    def before_tool(self, tool, arguments):
        if self.harness == "opencode":
            fields = {
                "input": {"tool": tool, "sessionID": self.name},
                "output": {"args": arguments},
            }
        else:
            fields = {"tool_name": tool, "tool_input": arguments}
        return self.step("before_edit", **fields).refusal

    def before_command(self, command):
        shells = {"cursor": "Shell", "gemini": "run_shell_command", "opencode": "bash"}
        return self.before_tool(shells.get(self.harness, "Bash"), {"command": command})

    def stop(self):
        """What the agent is sent back with, if anything."""
        fields = (
            {"hook_event_name": "stop", "status": "completed"} if self.harness == "cursor" else {}
        )
        return self.step("said", **fields).refusal

    def edited(self, path, *swaps):
        return self.step("edited", ("a.txt", path), *swaps).context

    def ran(self, command, outcome="passed", **fields):
        return self.step(outcome, ("echo failing; exit 7", command), ("echo ok", command), **fields)

    def run(self, command):
        """Really run a command, between the two hooks that Claude Code would call."""
        assert self.before_command(command) == ""
        done = subprocess.run(
            ["/bin/sh", "-c", command],
            cwd=self.machine.folder,
            env=git_environment(GIT_EDITOR="true"),
            capture_output=True,
            text=True,
        )
        return self.ran(command, tool_response={"stdout": done.stdout})

    def think(self, seconds=5):
        """Let a model's turn pass, by making the spooled events older.

        The server dates an event late by the time that its delivery takes. So it cannot tell
        whether an edit came before a call that a test makes only milliseconds later.
        """
        for path in self.machine.spooled():
            entry = json.loads(path.read_text())
            path.write_text(json.dumps(entry | {"at": entry["at"] - seconds}))

    def end(self, last_message="done"):
        self.step("said", ("done", last_message))
        self.step("end")


def _handler(recording):
    is_tool = recording.startswith("tool.")
    return {"handler": ".".join(recording.split(".")[:3])} if is_tool else {}


class Reply:
    """A hook's output, read as its harness would."""

    def __init__(self, result):
        self.errors = result.stderr
        self.json = json.loads(result.stdout or "{}")
        assert len(result.stdout) <= 9000 or len(json.dumps(self.json, ensure_ascii=False)) <= 9000
        fields = self.json | self.json.get("hookSpecificOutput", {})

        def first(*names):
            return next((fields[name] for name in names if name in fields), "")

        self.context = first("additionalContext", "additional_context", "context")
        self.refusal = first("permissionDecisionReason", "reason", "user_message", "refusal")
        self.refusal = self.refusal or first("followup_message")
        self.notice = first("systemMessage", "notice")
        self.decision = first("permissionDecision", "decision", "permission")
