"""`hark doctor`: find the usual faults, and say the fix."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import NamedTuple

import click

from hark.client import config, sync, vouching
from hark.client.checkout import Checkout
from hark.client.cli import repo_info
from hark.client.cli.setup import changes
from hark.client.cli.setup.harness_settings import PROGRAM, Harness, harnesses
from hark.client.cli.setup.init import wire_for
from hark.client.cli.shared import Failure, current_server, here, json_option, show
from hark.client.config import Server
from hark.client.http import Client, Refused, Unreachable
from hark.client.state import Store, state_folder
from hark.common.files import names_in, read_text, remove
from hark.common.formats import jsonc
from hark.common.names import TOKEN_PREFIX, VERSION, release_mismatch
from hark.common.text import exported

_TOKEN = re.compile(rf"{TOKEN_PREFIX}\w+")
# The setting, the value that means off, and the files of a repository that may hold it
_SWITCHES = {
    "claude-code": (
        "disableAllHooks",
        True,
        [".claude/settings.local.json", ".claude/settings.json"],
    ),
    "codex": ("features.hooks", False, [".codex/config.toml"]),
    "gemini": ("hooksConfig.enabled", False, [".gemini/settings.json"]),
}


class Finding(NamedTuple):
    finding: str
    fix: str = ""  # none: all is well


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the server, your login, this project and each agent's wiring. Exits 1 on a fault."""
    checkout = here()
    server = current_server()
    client = Client(server, timeout=5)
    findings = [*_check_folder(checkout), *_check_server(server, client, checkout)]
    if checkout:
        findings += _check_hooks(Store(server, checkout.code), client, checkout)
        findings += _check_state_folder(Store(server, checkout.code))
    findings += _check_harnesses(server, checkout)
    lines = [f"FAULT {text}\n      {fix}" if fix else f"ok    {text}" for text, fix in findings]
    checks = [{"ok": not finding.fix, **finding._asdict()} for finding in findings]
    show({"checks": checks}, "\n".join(lines), as_json=as_json)
    if any(finding.fix for finding in findings):
        raise SystemExit(1)


def _check_folder(checkout: Checkout | None) -> Iterator[Finding]:
    if checkout is None:
        yield Finding("This folder has no Hark project.", "Run `hark init` in the repository.")
    for variable, file in config.set_by_the_repository(checkout).items():
        ignored = "HARK_URL and HARK_TOKEN" if variable in config.ADDRESS_VARIABLES else variable
        yield Finding(f"{file} may set {variable}, so Hark ignores {ignored} here.")


def _check_server(server: Server, client: Client, checkout: Checkout | None) -> Iterator[Finding]:
    try:
        caller = client.api("GET", "caller/")
        yield Finding(f"Signed in to {server.url} as {caller['name']}.")
        if mismatch := release_mismatch(client=VERSION, server=client.server_release):
            yield Finding("The hooks cannot work with this server.", mismatch)
        if notice := caller.get("notice"):
            yield Finding(notice)
        if not caller["can_write"]:
            fix = "Run `hark login`, and let it hand off. A viewer first needs another role."
            yield Finding("This login only reads.", fix)
        if checkout:
            yield from _check_project(client, checkout)
    except Unreachable as error:
        yield Finding(f"{error}.", "Start it with `hark serve`, or run `hark login URL`.")
    except Refused as refusal:
        log_in = f"Run `hark login {server.url}`."
        yield Finding(str(refusal), "Put a new token in HARK_TOKEN." if server.token else log_in)


def _check_hooks(store: Store, client: Client, checkout: Checkout) -> Iterator[Finding]:
    with suppress(Refused, Unreachable):  # the cause has been named
        sync.refresh_links(store, client)
        sync.deliver(store, client)
    if not vouching.is_vouched_for(checkout, config.load_settings(), store):
        yield Finding(vouching.unvouched_notice(checkout, store), vouching.HOW_TO_JOIN)
    if unsent := store.spooled():
        yield Finding(f"{len(unsent)} captured events wait here, and go with the next session.")
    if names_in(refused := store.path("refused")):
        yield Finding("The server refused some captured events.", f"Read and delete {refused}.")


def _check_state_folder(store: Store) -> Iterator[Finding]:
    for name in ("probe", "spool/probe", "conversations/probe"):
        store.write(name, "." * 8192)  # a full disk may still take an empty file
        remove(store.path(f"{name}.json"))
    if store.problem:
        effect = "They are slower, check nothing at the stop, and lose what the server misses."
        yield Finding(
            f"The hooks cannot write to {state_folder()}: {store.problem}. {effect}",
            "Free some space, mend the folder's rights, or move it with XDG_STATE_HOME.",
        )


def _check_project(client: Client, checkout: Checkout) -> Iterator[Finding]:
    choose_again = "Run `hark init --project CODE` with the right one."
    try:
        project = client.api("GET", f"projects/{checkout.code}/")
    except Refused as refusal:
        finding = f"{exported.PROJECT} says {checkout.code}. {refusal}"
        yield Finding(finding, f"Ask an owner for an invitation. Or: {choose_again}")
        return
    name = f"{project['code']} {project['name']}"
    remote = repo_info.remote_of(Path(checkout.root))
    repos = [project, *client.tool("get_venture", id_or_code=checkout.code)[0].get("repos", [])]
    is_linked = any(repo["remote"] in (remote, *checkout.remotes) for repo in repos)
    exported_code = exported.project_code(read_text(f"{checkout.root}/{exported.DECISIONS}"))
    if remote and project["remote"] and not is_linked:
        yield Finding(f"{name} is for {project['remote']}, but this is {remote}.", choose_again)
    elif exported_code and exported_code != checkout.code:
        yield Finding(
            f"This is {name}, but the exported files are {exported_code}'s.", choose_again
        )
    elif project["draft"]:
        yield Finding(f"{name} is still a draft.", f"Confirm it at {project['url']}confirm/")
    else:
        yield Finding(f"This repository is {name}.")


def _check_harnesses(server: Server, checkout: Checkout | None) -> Iterator[Finding]:
    wire = wire_for(server)
    # Whatever `init` would change is missing or out of date, credentials aside.
    wire = wire._replace(token="", token_is_in_environment=False, leaves_credentials=True)
    present = [harness for harness in harnesses(wire).values() if harness.is_present]
    if not present:
        yield Finding("No coding agent was found on this machine, so no wiring was checked.")
    for harness in present:
        rewire = f"Run `hark init --harness {harness.name}`."
        try:
            stale = changes.wiring_changes(harness)
        except Failure as failure:
            yield Finding(failure.message, f"Mend that file. Then: {rewire}")
            continue
        if stale and _has_only_the_plugin(harness):
            yield Finding(f"{harness.title} has Hark's plugin, whose wiring was not checked.")
        elif stale:
            problem = f"{harness.title}'s wiring to this Hark is missing or out of date"
            yield Finding(f"{problem}, in {stale[0].path}.", rewire)
        elif _has_an_ended_token(harness, server):
            yield Finding(f"{harness.title}'s token has expired or was revoked.", rewire)
        elif switch := _switched_off(harness, checkout):
            yield Finding(f"{harness.title} runs no hooks.", f"Remove {switch}.")
        elif harness.name == "codex" and not _is_trusted_by_codex(harness.folder):
            fix = "Start Codex, type /hooks and trust each of Hark's."
            yield Finding("Codex has not been told to trust the hooks, and skips them.", fix)
        else:
            yield Finding(f"{harness.title} is wired.")


def _has_only_the_plugin(harness: Harness) -> bool:
    text = read_text(str(harness.folder / "settings.json"))
    return PROGRAM not in text and bool(re.search(r'"hark@[^"]*"\s*:\s*true', text))


def _has_an_ended_token(harness: Harness, server: Server) -> bool:
    """Try the token in Hark's own entry, which a later `hark login` does not replace."""
    for setting in harness.settings:
        text = read_text(str(setting.path))
        for token in set(_TOKEN.findall(text)) - set(_TOKEN.findall(setting.remove(text))):
            try:
                Client(Server(server.url, token), timeout=5).api("GET", "caller/")
            except (Refused, Unreachable) as error:
                return isinstance(error, Refused) and error.status == 401
    return False


def _switched_off(harness: Harness, checkout: Checkout | None) -> str | None:
    """Name the setting that turns all of a harness's hooks off. The nearest file decides."""
    if harness.name not in _SWITCHES:
        return None
    keys, off, repo_files = _SWITCHES[harness.name]
    nearer = [Path(checkout.root, name) for name in repo_files] if checkout else []
    for path in [*nearer, harness.folder / Path(repo_files[-1]).name]:
        with suppress(jsonc.Malformed, ValueError, LookupError, TypeError):
            load = tomllib.loads if path.suffix == ".toml" else jsonc.loads
            value = reduce(getitem, keys.split("."), load(read_text(str(path))))
            return f"{keys} from {path}" if value is off else None
    return None


def _is_trusted_by_codex(folder: Path) -> bool:
    """Return whether each hook is approved. Codex files that under its file, event and place."""
    state = tomllib.loads(read_text(str(folder / "config.toml"))).get("hooks", {}).get("state", {})
    trusted = [key for key, entry in state.items() if entry.get("trusted_hash")]
    for event, groups in jsonc.loads(read_text(str(folder / "hooks.json")))["hooks"].items():
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
        for index, group in enumerate(groups):
            key = f"{folder.name}/hooks.json:{name}:{index}:0"
            is_trusted = any(approved.replace("\\", "/").endswith(key) for approved in trusted)
            if PROGRAM in json.dumps(group) and not is_trusted:
                return False
    return True
