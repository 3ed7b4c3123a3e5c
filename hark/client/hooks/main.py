"""`hark-hook HARNESS`: one payload in, one reply out, and exit 0 whatever happens."""

import gc
import json
import os
import sys
from importlib import import_module
from typing import Any

from hark.client.hooks.event import Reply

HARNESSES = ("claude-code", "codex", "cursor", "gemini", "opencode")


def main() -> None:
    gc.disable()  # it would spend milliseconds on the imports of a process that is about to end
    harness = sys.argv[1] if sys.argv[1:] else ""
    if harness in HARNESSES:
        content = sys.stdin.buffer.read()
        # Claude Code runs both the hooks of `hark init` and those of the plugin.
        settings = f"{os.environ.get('CLAUDE_CONFIG_DIR') or '~/.claude'}/settings.json"
        is_duplicate = sys.argv[2:] == ["--plugin"] and _is_wired_in(settings)
        if not is_duplicate and (reply := respond(harness, content)):
            sys.stdout.write(json.dumps(reply))
    else:
        sys.stderr.write(f"Usage: hark-hook {{{'|'.join(HARNESSES)}}} < payload.json\n")
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # a thread may still be waiting for a server that hangs


def _is_wired_in(settings: str) -> bool:
    from hark.common.files import read_text

    return "hark-hook" in read_text(os.path.expanduser(settings))


def respond(harness: str, content: bytes) -> dict[str, Any]:
    try:
        payload = dict(json.loads(content.decode(errors="replace").removeprefix("\ufeff")))
    except (ValueError, TypeError, RecursionError):
        payload = {}
    if harness == "claude-code" and "cursor_version" in payload:
        # Cursor runs Claude Code's hooks too. With hooks of its own, those answer.
        harness = "cursor"
        payload = {} if _is_wired_in("~/.cursor/hooks.json") else payload
    adapter = import_module(f"hark.client.harnesses.{harness.replace('-', '_')}")
    reply = Reply()
    try:
        if event := adapter.parse(payload):
            from hark.client.hooks.core import handle

            reply = handle(harness, event)
    except Exception as error:  # a fault of Hark's must never stop someone's work
        sys.stderr.write(f"hark-hook skipped this event: {type(error).__name__}\n")
    return dict(adapter.render(payload, reply))
