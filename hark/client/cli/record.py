"""Reading and writing the record, for people, scripts and agents without MCP."""

from typing import Any

import click

from hark.client.cli.shared import (
    Exit,
    connect,
    here,
    json_option,
    project_option,
    require_checkout,
    session_option,
    show,
)
from hark.client.config import Server
from hark.client.state import Store
from hark.common import limits
from hark.common.checks.rules_file import parse_json
from hark.common.errors import Invalid


@click.command()
@project_option
@json_option
def status(project: str | None, as_json: bool) -> None:
    """Show the server, who you are there, and this folder's project."""
    checkout = here()
    client = connect()
    caller = client.api("GET", "caller/")
    data = {"server": client.url, "caller": caller, "project": None}
    access = "may propose" if caller["can_write"] else "reads only"
    lines = [f"Server:  {client.url}", f"You:     {caller['name']} ({access})"]
    if notice := caller.get("notice"):
        lines.append(f"Token:   {notice}")
    if code := project or (checkout and checkout.code):
        details, text = client.tool("get_venture", id_or_code=code)
        waiting = client.tool("get_agent_brief", venture=code, mode="qa")[0]["open_candidates"]
        unsent = len(Store(Server(client.url), details["code"]).spooled())
        data |= {"project": details, "open_candidates": waiting, "unsent_events": unsent}
        lines += [
            f"Project: {text}",
            f"Review:  {limits.count_in_words(waiting)} waiting",
            f"Unsent:  {unsent} events",
        ]
    else:
        lines.append("Project: none here; run `hark init`")
    show(data, "\n".join(lines), as_json=as_json)


@click.command()
@click.option("--task", help="What you are about to do.")
@click.option("--path", "paths", multiple=True, help="A file that you expect to touch.")
@click.option("--mode", type=click.Choice(["qa", "plan", "code"]))
@click.option("--depth", type=click.Choice(["compact", "full"]))
@project_option
@session_option
@json_option
def brief(**options: Any) -> None:
    """Print the brief that an agent would get."""
    checkout = here()
    _call("get_agent_brief", branch=checkout and checkout.branch, **options)


@click.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--kind")
@click.option("--limit", type=int)
@project_option
@json_option
def search(words: tuple[str, ...], **options: Any) -> None:
    """Search what is in force. Exits 1 if nothing matches."""
    if not _call("context_search", query=" ".join(words), **options)["entries"]:
        raise SystemExit(Exit.NOTHING_FOUND)


@click.command()
@click.argument("id", metavar="REF")
@project_option
@session_option
@json_option
def read(**options: Any) -> None:
    """Print one record whole, with its history. REF may also be its id or its key."""
    _call("context_read", **options)


@click.command("list")
@click.option("--kind")
@project_option
@json_option
def list_records(kind: str | None, project: str | None, as_json: bool) -> None:
    """List all that is in force, newest first."""
    code = project or require_checkout().code
    entries: list[Any] = []
    texts: list[str] = []
    news: list[str] = []
    cursor = None
    client = connect()
    while cursor or not texts:
        data, text = client.tool("context_list", venture=code, kind=kind, cursor=cursor)
        entries += data["entries"]
        texts.append(text.partition("\n\n")[0])  # without the remarks that follow the list
        news += data.get("news", [])  # the server tells it only once
        cursor = data.get("next_cursor")
    texts += [f"News: {line}" for line in news]
    show({"entries": entries} | ({"news": news} if news else {}), "\n".join(texts), as_json=as_json)


def _parse_checks(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> Any:
    checks = []
    for text in texts:
        try:
            parsed = parse_json(text)
        except Invalid as fault:
            raise click.BadParameter(str(fault)) from None
        checks += parsed if isinstance(parsed, list) else [parsed]
    return checks if texts else None


@click.command()
@click.argument("title", required=False)
@click.option("--kind", help="Default: decision, or the kind of the record that it revises.")
@click.option("--directive", help="What to do or not do, in a sentence or two.")
@click.option("--applies-when", help="The tasks in which the rule matters.")
@click.option("--why", "rationale", help="The reason.")
@click.option("--body")
@click.option("--path", "scope_paths", multiple=True, help="A glob of the files that it covers.")
@click.option("--rejected", "rejected_alternatives", multiple=True, help="As 'option: why not'.")
@click.option(
    "--check",
    "checks",
    multiple=True,
    metavar="JSON",
    callback=_parse_checks,
    help="A check, or a list of them.",
)
@click.option("--evidence", multiple=True, help="A commit's hash, or a tag.")
@click.option("--closes", multiple=True, metavar="REF", help="A plan item or warning that is done.")
@click.option("--key", help="A stable name; proposing it again revises the record.")
@click.option("--personal", is_flag=True, default=None, help="For your personal memory.")
@click.option("--revises", metavar="REF", help="The record that this edits.")
@click.option(
    "--except",
    "except_paths",
    multiple=True,
    metavar="PATH",
    help="Ask that the checks of the rule in --revises leave this out. --why gives the reason.",
)
@project_option
@session_option
@json_option
def propose(**options: Any) -> None:
    """Propose a record. This command is an agent, so a person still decides."""
    if options["except_paths"] and not (options["revises"] and options["rationale"]):
        raise click.UsageError("--except needs --revises with the rule's ref, and --why.")
    if options["title"] is None and not options["revises"]:
        raise click.UsageError("Give a TITLE, or name the record to edit with --revises.")
    if not options["revises"]:
        options["kind"] = options["kind"] or "decision"
    _call("add_journal_entry", **options)


@click.command()
@click.argument("what_i_did", metavar="DONE")
@click.option("--changed", "what_changed", multiple=True)
@click.option("--next", "whats_next", multiple=True)
@click.option("--watch-out", "watch_out_for", multiple=True)
@click.option("--closes", multiple=True, metavar="REF", help="A plan item or warning that is done.")
@project_option
@session_option
@json_option
def handoff(**options: Any) -> None:
    """End the session with a handoff for the next agent."""
    _call("end_session", **options)


def _call(
    tool: str, *, project: str | None, as_json: bool, session: str | None = None, **arguments: Any
) -> dict[str, Any]:
    code = project or require_checkout().code
    given = {name: value for name, value in arguments.items() if value not in (None, ())}
    data, text = connect().tool(tool, venture=code, session_id=session, **given)
    show(data, text, as_json=as_json)
    return data
