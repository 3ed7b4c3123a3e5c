"""`hark init` and `hark uninstall`."""

import re
import shutil
import sysconfig
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

from hark.client import config, leftovers, vouching
from hark.client.checkout import Checkout
from hark.client.cli import importing, repo_info
from hark.client.cli.login import server_address
from hark.client.cli.setup import changes
from hark.client.cli.setup.changes import Change
from hark.client.cli.setup.harness_settings import PROGRAM, Harness, Wire, harnesses
from hark.client.cli.setup.repository import Placing, place
from hark.client.cli.shared import Exit, Failure, connect, has_the_server, here
from hark.client.hooks.main import HARNESSES
from hark.client.http import Client
from hark.client.state import state_folder
from hark.common.locations import data_folder
from hark.common.names import LOOPBACK
from hark.common.text import exported

yes_option = click.option("--yes", "-y", is_flag=True, help="Ask nothing.")


@click.command()
@click.option("--project", metavar="CODE", help="Default: this repository's, or a new draft.")
@click.option("--repo", metavar="NAME", help="Which of its repositories this is, or is to be.")
@click.option("--server", "address", metavar="URL", help="Move this clone to another server.")
@click.option("--workspace", metavar="NAME", help="For a new draft, if you are in several.")
@click.option(
    "--harness", "names", multiple=True, type=click.Choice(HARNESSES), help="Default: all found."
)
@click.option(
    "--guard",
    type=click.Choice(["refuse", "ask", "off"]),
    help="Before editing what a rule covers.",
)
@click.option(
    "--start", type=click.Choice(["code", "qa"]), help="qa: rules only, until the first edit."
)
@click.option("--launch/--no-launch", default=None, help="Let hooks start your local server.")
@yes_option
def init(
    project: str | None,
    repo: str | None,
    address: str | None,
    workspace: str | None,
    names: tuple[str, ...],
    launch: bool | None,
    yes: bool,
    **preferences: str | None,
) -> None:
    """Tie this repository to a project, and wire hooks and MCP into your agents."""
    top = repo_info.git(Path.cwd(), "rev-parse", "--show-toplevel")
    if not top:
        raise Failure("Run this in a git repository.", Exit.USAGE)
    known = here()
    if known and not Path(known.root).is_relative_to(Path(top).resolve()):
        known = None  # the project of a repository around this one
    root = Path(known.root if known else top).resolve()
    settings = config.load_settings()
    checkout = Checkout(str(root), "")
    server = config.choose_server(settings, checkout)
    server = config.Server(server_address(address)) if address else server
    wire = wire_for(server)
    every = harnesses(wire)
    wanted = names or [name for name in every if every[name].is_present]
    chosen = [every[name] for name in every if name in wanted]

    client = connect(server)
    code = project or (known.code if known else None)
    code = code or _pick_project(client, root, yes=yes)
    code = None if code == "new" else client.tool("get_venture", id_or_code=code)[0]["code"]
    in_home = [change for harness in chosen for change in changes.wiring_changes(harness)]
    imports = [change for harness in chosen for change in _import_line(root, harness)]
    marker = _project_file(root, code or "(the code of a new draft project)")
    placing = place(client, Checkout(str(root), code), wanted=repo, yes=yes) if code else Placing()
    if placing.name:
        marker += _project_file(root, placing.name, exported.REPO)
    changes.agree_to([*marker, *imports, *in_home], yes=yes)
    if code is None:
        code = _propose_project(client, root, workspace, yes=yes)
        marker = _project_file(root, code)

    for change in [*marker, *imports, *in_home]:
        change.apply()
    entry = settings.setdefault("checkouts", {}).setdefault(checkout.main_root, {})
    added = [change.path.relative_to(root).as_posix() for change in [*marker, *imports]]
    entry |= {"server": server.url, "added": sorted({*entry.get("added", []), *added})}
    vouching.vouch(Checkout(str(root), code), entry)
    settings |= {name: value for name, value in preferences.items() if value}
    _offer_launch(settings, server.url, launch, yes=yes)
    config.save_settings(settings)
    click.echo(f"This repository is {code}, on {server.url}. Commit {exported.PROJECT}.")
    _print_next_steps(chosen, wire)
    if placing.advice:
        click.echo(placing.advice)
        return  # until it is added, its files would be taken for the primary's
    importing.offer(connect(server), code, root, yes=yes)
    click.echo("For first rules from this repository, type /mcp__hark__mine in Claude Code.")
    click.echo("In another agent, pick Hark's prompt `mine`.")


@click.command()
@yes_option
def uninstall(yes: bool) -> None:
    """Take Hark out of your agents' settings, and what `init` added out of this repository."""
    settings = config.load_settings()
    checkout = here()
    every = harnesses(Wire(PROGRAM, mcp_url="")).values()  # any wiring is removed alike
    theirs = [setting for harness in every for setting in harness.settings]
    planned = [change for path, _, remove in theirs for change in changes.plan(path, remove)]
    if checkout:
        lines = {name: line for harness in every for name, line in harness.import_lines.items()}
        for name in settings.get("checkouts", {}).pop(checkout.main_root, {}).get("added", []):
            undo = partial(_without, lines.get(name))
            committed = repo_info.git(Path(checkout.root), "cat-file", "blob", f"HEAD:./{name}")
            if undo(committed) != committed:
                click.echo(f"{name} stays: it is committed, and your teammates use it.")
                continue
            planned += changes.plan(Path(checkout.root, name), undo)
    changes.agree_to(planned, yes=yes)
    for change in planned:
        change.apply()
    settings.pop("launch", None)
    config.save_settings(settings)
    if checkout:
        vouching.withdraw(checkout)
    if waiting := leftovers.forget_everything():
        click.echo(f"{waiting} captured events were never delivered. They are in {state_folder()}.")
    click.echo("Hark is unwired. Your login stays until `hark logout`.")


def wire_for(server: config.Server) -> Wire:
    scripts = sysconfig.get_path("scripts")
    program = shutil.which(PROGRAM, path=scripts) or shutil.which(PROGRAM)
    if program is None:
        raise Failure("hark-hook is not installed beside hark.", Exit.REFUSED)
    login = config.load_login(server.url)
    # A browser sign-in cannot be shared: its tokens rotate.
    token = "" if "refresh_token" in login else login.get("token", "")
    return Wire(program, f"{server.url}/mcp", token, bool(server.token))


def _pick_project(client: Client, root: Path, *, yes: bool) -> str:
    """Return the code of the project with this remote, or else the user's choice or "new"."""
    projects = client.tool("list_ventures")[0]["ventures"]
    remote = repo_info.remote_of(root)
    for project in projects:
        repos = [project, *project.get("repos", [])]
        if remote and any(repo["remote"] == remote for repo in repos):
            return str(project["code"])
    if yes or not projects:
        return "new"
    click.echo("\n".join(f"  {project['code']}  {project['name']}" for project in projects))
    choices = click.Choice([*(project["code"] for project in projects), "new"], False)
    return str(click.prompt("Which project?", type=choices, default="new", show_choices=False))


def _propose_project(client: Client, root: Path, workspace: str | None, *, yes: bool) -> str:
    arguments = repo_info.outline(root)
    if urlsplit(client.url).hostname in LOOPBACK:
        arguments["local_path"] = Checkout(str(root), "").main_root
    ids = {space["name"]: space["id"] for space in client.tool("list_workspaces")[0]["workspaces"]}
    if workspace is None and len(ids) > 1 and not yes:
        workspace = click.prompt("In which workspace?", type=click.Choice(list(ids)))
    if (workspace or len(ids) > 1) and workspace not in ids:
        raise Failure(f"Name one with --workspace: {', '.join(ids)}.", Exit.USAGE)
    project, _ = client.tool(
        "propose_venture_from_project", **arguments, workspace_id=ids.get(workspace)
    )
    if project["draft"]:
        click.echo(f"{project['code']} is a draft. Confirm it at {project['review_url']}")
    return str(project["code"])


def _project_file(root: Path, text: str, name: str = exported.PROJECT) -> list[Change]:
    path = root / name
    if repo_info.working_tree(root).resolve(name) != path:
        raise Failure(f"{name} is behind a symbolic link.", Exit.REFUSED)
    return changes.plan(
        path, lambda old: old if old.strip().lower() == text.lower() else f"{text}\n"
    )


def _import_line(root: Path, harness: Harness) -> list[Change]:
    """Plan the line that makes the harness load AGENTS.md.

    CLAUDE.md is never created: that would stop Claude Code from loading each folder's AGENTS.md.
    """
    present = [name for name in harness.import_lines if (root / name).exists()]
    names = present if harness.reads_agents_md else list(harness.import_lines)
    if not names:
        return []
    name = names[0]
    line = harness.import_lines[name]
    path = root / name
    tree = repo_info.working_tree(root)
    if tree.resolve(name) != path or tree.resolve(exported.AGENTS) == path:
        return []  # it is AGENTS.md by another name, or not this repository's to change

    def add(old: str) -> str:
        if re.search(r"(?<!\S)@(\.\.?/)?AGENTS\.md\b", old.removeprefix("\ufeff")):
            return old
        newline = "\r\n" if "\r\n" in old else "\n"
        return old + ("" if old[-1:] in ("", "\n") else newline) + line + newline

    return changes.plan(path, add)


def _without(line: str | None, text: str) -> str:
    """Return the text less its import line. With no such line, the whole file was Hark's."""
    kept = [written for written in text.splitlines(keepends=True) if written.strip() != line]
    return "".join(kept) if line else ""


def _offer_launch(settings: dict[str, Any], url: str, launch: bool | None, *, yes: bool) -> None:
    address = urlsplit(url)
    data = data_folder()
    is_local = address.hostname in LOOPBACK and address.port and (data / "hark.sqlite3").exists()
    if not has_the_server():
        if launch:
            click.echo("Hooks will not start the server: that needs hark-record, not its client.")
        return
    if launch is None and is_local and not yes and "launch" not in settings:
        launch = click.confirm("Start this server when an agent finds it stopped?", default=True)
    if launch and not is_local:
        click.echo(f"Hooks will not start the server: {data} does not hold its database.")
    elif launch is not None:
        local_server = {"server": url, "port": address.port, "data": str(data)}
        settings["launch"] = local_server if launch else {}


def _print_next_steps(chosen: list[Harness], wire: Wire) -> None:
    if not chosen:
        click.echo("No coding agent was found. Name yours with --harness.")
    for harness in chosen:
        steps = ["trust the hooks under /hooks"] if harness.name == "codex" else []
        steps += [] if wire.token or wire.token_is_in_environment else [harness.sign_in]
        click.echo(f"{harness.title} is wired{'; now ' if steps else ''}{', and '.join(steps)}.")
