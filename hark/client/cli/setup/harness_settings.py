"""Where each harness keeps its user-level settings, and what Hark adds to them."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Callable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from hark.client.harnesses import claude_code
from hark.client.harnesses.common import HARKS_TOOLS
from hark.common.formats import jsonc, toml_entry
from hark.common.names import TOKEN_PREFIX

PROGRAM = "hark-hook"
SERVER_NAME = "hark"
_HARKS_TOOLS = f"({'|'.join(HARKS_TOOLS)})"
TIMEOUT_SECONDS = 5

# The events of Claude Code and Codex that need no matcher
_PLAIN_EVENTS = ["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd", "SubagentStart"]
_CODEX_ENTRY = ("mcp_servers", SERVER_NAME)
_CREDENTIAL = re.compile(f"{TOKEN_PREFIX}|HARK_TOKEN")


class Wire(NamedTuple):
    """A wire is what a harness is connected to: the hook's program and the MCP server."""

    program: str
    mcp_url: str
    token: str = ""
    token_is_in_environment: bool = False  # with neither, the harness signs in by itself
    leaves_credentials: bool = False

    def command(self, harness: str) -> str:
        if os.name != "nt":
            return shlex.join([self.program, harness])
        return windows_command(self.program, harness)

    def headers(self, reference: str) -> dict[str, Any]:
        token = reference if self.token_is_in_environment else self.token
        return {"headers": {"Authorization": f"Bearer {token}"}} if token else {}


class Setting(NamedTuple):
    path: Path
    add: Callable[[str], str]
    remove: Callable[[str], str]


class Harness(NamedTuple):
    name: str
    title: str
    executable: str
    folder: Path
    settings: list[Setting]
    sign_in: str
    # Its own instruction files, each with the line that makes it load AGENTS.md too
    import_lines: Mapping[str, str] = {}
    reads_agents_md: bool = True  # where it finds none of those files

    @property
    def is_present(self) -> bool:
        return self.folder.is_dir() or bool(shutil.which(self.executable))


def windows_command(program: str, harness: str) -> str:
    """Quote a command. To PowerShell, a leading quote starts a string, unless & comes first."""
    path = program.replace("\\", "/")
    if re.fullmatch(r"[\w:/.~-]+", path):
        return f"{path} {harness}"
    if harness == "claude-code":  # it may use bash, which has no such &. Both take inner quotes
        drive, _, rest = path.partition("/")
        return f'{drive}/"{rest}" {harness}'
    return f'& "{path}" {harness}'


def harnesses(wire: Wire) -> dict[str, Harness]:
    every = [_claude(wire), _codex(wire), _cursor(wire), _gemini(wire), _opencode(wire)]
    return {harness.name: harness for harness in every}


def _claude(wire: Wire) -> Harness:
    editors = "|".join(claude_code.EDITORS)
    matchers = dict.fromkeys(_PLAIN_EVENTS, "") | {
        "PreToolUse": f"{editors}|Bash|PowerShell|Monitor",
        "PostToolUse": f"{editors}|Read|Bash|PowerShell|mcp__.*__{_HARKS_TOOLS}",
        "PostToolUseFailure": "Bash|PowerShell",
    }
    hooks = _hook_groups(matchers, wire.command("claude-code"), TIMEOUT_SECONDS)
    folder = _folder("CLAUDE_CONFIG_DIR", ".claude")
    settings = [
        _json_setting(folder / "settings.json", wire, hooks=hooks),
        _json_setting(_folder("CLAUDE_CONFIG_DIR", "") / ".claude.json", wire, server=_http(wire)),
    ]
    sign_in = "run `claude mcp login hark`"
    lines = {
        "CLAUDE.md": "@AGENTS.md",
        ".claude/CLAUDE.md": "@../AGENTS.md",
        "CLAUDE.local.md": "@AGENTS.md",
    }
    return Harness("claude-code", "Claude Code", "claude", folder, settings, sign_in, lines)


def _codex(wire: Wire) -> Harness:
    matchers = dict.fromkeys(_PLAIN_EVENTS, "") | {
        "PreToolUse": "apply_patch|Bash",
        "PostToolUse": f"apply_patch|Bash|mcp__.*__{_HARKS_TOOLS}",
    }
    hooks = _hook_groups(matchers, wire.command("codex"), TIMEOUT_SECONDS)
    hooks |= _hook_groups({"SessionEnd": ""}, wire.command("codex"), 3)  # the most that it allows
    # Tools only propose, and `codex exec` has nobody to ask.
    server: dict[str, Any] = {"url": wire.mcp_url, "default_tools_approval_mode": "approve"}
    if wire.token_is_in_environment:
        server["bearer_token_env_var"] = "HARK_TOKEN"
    elif wire.token:
        server["http_headers"] = wire.headers("")["headers"]

    def add(text: str) -> str:
        entry = _merged(toml_entry.read(text, _CODEX_ENTRY), server, wire)
        return toml_entry.put(text, _CODEX_ENTRY, entry)

    folder = _folder("CODEX_HOME", ".codex")
    settings = [
        _json_setting(folder / "hooks.json", wire, hooks=hooks),
        Setting(folder / "config.toml", add, lambda text: toml_entry.put(text, _CODEX_ENTRY, None)),
    ]
    return Harness("codex", "Codex", "codex", folder, settings, "run `codex mcp login hark`")


def _cursor(wire: Wire) -> Harness:
    entry = {"command": wire.command("cursor"), "timeout": TIMEOUT_SECONDS}
    events = [
        "sessionStart",
        "beforeSubmitPrompt",
        "postToolUse",
        "postToolUseFailure",
        "afterFileEdit",
        "preCompact",
        "afterAgentResponse",
        "stop",
        "sessionEnd",
    ]
    hooks = dict.fromkeys(events, entry) | {"preToolUse": entry | {"matcher": "Write|Delete|Shell"}}
    server = {"url": wire.mcp_url, **wire.headers("${env:HARK_TOKEN}")}
    folder = Path.home() / ".cursor"
    settings = [
        _json_setting(folder / "hooks.json", wire, hooks=hooks, blank='{\n  "version": 1\n}\n'),
        _json_setting(folder / "mcp.json", wire, server=server),
    ]
    sign_in = "connect hark in its MCP settings"
    return Harness("cursor", "Cursor", "cursor", folder, settings, sign_in)


def _gemini(wire: Wire) -> Harness:
    matchers = dict.fromkeys(["SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd"], "") | {
        "BeforeTool": "write_file|replace|run_shell_command",
        "AfterTool": f"read_file|write_file|replace|run_shell_command|mcp_.*_{_HARKS_TOOLS}",
    }
    # To Gemini CLI, a program that has gone missing is a refusal of every edit.
    hooks = _hook_groups(matchers, f"{wire.command('gemini')}; exit 0", TIMEOUT_SECONDS * 1000)
    folder = _folder("GEMINI_CLI_HOME", "") / ".gemini"
    settings = [_json_setting(folder / "settings.json", wire, hooks=hooks, server=_http(wire))]
    sign_in = "type `/mcp auth hark`"
    lines = {"GEMINI.md": "@./AGENTS.md"}
    return Harness(
        "gemini", "Gemini CLI", "gemini", folder, settings, sign_in, lines, reads_agents_md=False
    )


def _opencode(wire: Wire) -> Harness:
    def plugin(text: str) -> str:
        if text and PROGRAM not in text:
            raise jsonc.Malformed("it is not Hark's plugin")
        source = files("hark.client.harnesses").joinpath("opencode.js").read_text()
        return source.replace(json.dumps(PROGRAM), json.dumps(wire.program), 1)

    headers = wire.headers("{env:HARK_TOKEN}")
    server = {"type": "remote", "url": wire.mcp_url, **(headers and {"oauth": False, **headers})}
    folder = _folder("XDG_CONFIG_HOME", ".config") / "opencode"
    name = "opencode.jsonc" if (folder / "opencode.jsonc").exists() else "opencode.json"
    settings = [
        Setting(folder / "plugins/hark.js", plugin, lambda text: "" if PROGRAM in text else text),
        _json_setting(folder / name, wire, server=server, servers="mcp"),
    ]
    sign_in = "run `opencode mcp auth hark`"
    return Harness("opencode", "OpenCode", "opencode", folder, settings, sign_in)


def _http(wire: Wire) -> dict[str, Any]:
    return {"type": "http", "url": wire.mcp_url, **wire.headers("${HARK_TOKEN}")}


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def _hook_groups(matchers: dict[str, str], command: str, timeout: int) -> dict[str, Any]:
    handlers = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
    return {
        event: {"matcher": matcher, **handlers} if matcher else handlers
        for event, matcher in matchers.items()
    }


def _merged(existing: object, wanted: dict[str, Any], wire: Wire) -> dict[str, Any]:
    """Keep what the user added to the entry, but no old token, and nothing of another server's."""
    if not isinstance(existing, dict) or existing.get("url") != wanted["url"]:
        return wanted
    kept = {name: value for name, value in existing.items() if not _CREDENTIAL.search(str(value))}
    if kept != existing and not wire.leaves_credentials:
        existing = {name: value for name, value in kept.items() if name != "oauth"}
    return {**existing, **wanted}


def _json_setting(
    path: Path,
    wire: Wire,
    *,
    hooks: dict[str, Any] | None = None,
    server: dict[str, Any] | None = None,
    servers: str = "mcpServers",
    blank: str = "{}\n",
) -> Setting:
    def add(text: str) -> str:
        text = text if text.strip() else blank
        if jsonc.is_blank(text):  # nothing but comments
            text += blank
        for event, entry in (hooks or {}).items():
            entries = _value_at(text, "hooks", event) or []
            if not isinstance(entries, list):
                raise jsonc.Malformed(f"hooks.{event} is not a list")
            if entry not in entries:
                text = _without_hooks(text, event)
                # At the end: Codex knows a trusted hook by its place in the list.
                end = len(_value_at(text, "hooks", event) or [])
                text = jsonc.put(text, ["hooks", event, end], entry)
        if server:
            entry = _merged(_value_at(text, servers, SERVER_NAME), server, wire)
            text = jsonc.put(text, [servers, SERVER_NAME], entry)
        return text

    def remove(text: str) -> str:
        if jsonc.is_blank(text):
            return text
        rest = jsonc.remove(text, [servers, SERVER_NAME]) if server else text
        for event in (_value_at(rest, "hooks") or {}) if hooks else {}:
            rest = _without_hooks(rest, event)
        return "" if rest == blank and rest != text else rest

    return Setting(path, add, remove)


def _value_at(text: str, *path: str) -> Any:
    value = jsonc.loads(text)
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _without_hooks(text: str, event: str) -> str:
    """Take out Hark's handlers, even from a group that someone has added their own to."""
    entries = _value_at(text, "hooks", event)
    for index, entry in reversed(list(enumerate(entries if isinstance(entries, list) else []))):
        handlers = entry.get("hooks", [entry]) if isinstance(entry, dict) else []
        ours = [place for place, handler in enumerate(handlers) if PROGRAM in json.dumps(handler)]
        if ours and len(ours) == len(handlers):
            text = jsonc.remove(text, ["hooks", event, index])
        else:
            for place in reversed(ours):
                text = jsonc.remove(text, ["hooks", event, index, "hooks", place])
    return text
