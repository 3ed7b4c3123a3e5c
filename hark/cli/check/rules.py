"""Where the rules come from. The change under check must never write its own."""

from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

from hark.base.errors import Invalid
from hark.checks import rules_file
from hark.checks.definition import validated, with_paths
from hark.checks.git import GitReader
from hark.cli.check.diff import Base
from hark.cli.common import Exit, Failure, connected, in_checkout, require_checkout
from hark.formats import decisions_md
from hark.text import exported


class Rules(NamedTuple):
    checked: list[dict[str, Any]]  # each with `ref`, `title`, `directive` and `checks`
    decisions: list[decisions_md.Rule] = []
    note: str | None = None


def in_force(git: GitReader, base: Base) -> Rules:
    """The server's, or else those that were exported to the base."""
    code = base.read(git, exported.PROJECT).strip().upper()
    code = code if code.removeprefix("V-").isdecimal() else require_checkout().code
    note = None
    try:
        with connected() as client:
            files = client.api("GET", f"projects/{code}/files/?{urlencode(in_checkout(client))}")[
                "files"
            ]
    except Failure as failure:
        files = {name: base.read(git, name) for name in (exported.CHECKS, exported.DECISIONS)}
        names = " and ".join(name for name, text in files.items() if text)
        if failure.exit_code == Exit.REFUSED or not names:
            raise
        note = f"{failure.message} Read {names} at {base.name}, which may be stale."
        if files[exported.DECISIONS] and not exported.unstamped(files[exported.DECISIONS])[1]:
            note += " It was edited by hand."
    try:
        checked = (
            rules_file.read_rules(files[exported.CHECKS]) if files.get(exported.CHECKS) else []
        )
    except Invalid as fault:
        where = f" at {base.name}" if note else " from the server"
        raise Failure(f"{exported.CHECKS}{where} cannot be read: {fault}", Exit.USAGE) from None
    return Rules(checked, decisions_md.read_rules(files[exported.DECISIONS]), note)


def of_one_rule(ref: str) -> Rules:
    """Its proposed checks, if a revision is pending."""
    code = require_checkout().code
    with connected() as client:
        record = client.tool("context_read", venture=code, id=ref)[0]
    text = record.get("pending", record)
    if not text.get("checks"):
        raise Failure(f"{record['ref']} has no checks.", Exit.USAGE)
    checks = with_paths(text["checks"], text.get("scope_paths", []))
    rule = {"ref": record["ref"], "title": text["title"], "directive": text.get("directive", "")}
    note = None
    if text["acceptance"] != "accepted" or record["applicability"] != "current":
        note = f"Revision {text['revision']} of {record['ref']} is not in force."
    return Rules([rule | {"checks": checks}], note=note)


def of_a_file(file: Path) -> Rules:
    try:
        listed = rules_file.parse_json(file.read_bytes())
        checks = with_paths(validated([listed] if isinstance(listed, dict) else listed), [])
    except Invalid as fault:
        raise Failure(f"{file} cannot be read: {fault}", Exit.USAGE) from None
    return Rules([{"ref": file.name, "title": "", "directive": "", "checks": checks}])
