"""Where the rules come from. The change under check must never write its own."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import click

from hark.client.cli.check.diff import Base
from hark.client.cli.shared import Exit, Failure, connect, require_checkout, server_failure
from hark.client.http import Refused, Unreachable
from hark.common.checks import rules_file
from hark.common.checks.changes import is_text, plain_text
from hark.common.checks.definition import validated, with_paths
from hark.common.checks.git import RAW, Blob, GitReader
from hark.common.errors import Invalid
from hark.common.formats import decisions_md, ownership
from hark.common.text import exported

Checked = list[dict[str, Any]]  # rules, each with `ref`, `title`, `directive` and `checks`


class Rules(NamedTuple):
    checked: Checked
    decisions: list[decisions_md.Rule] = []
    note: str | None = None


def in_force(git: GitReader, base: Base) -> Rules:
    """Return the server's rules, or else those that were exported to the base."""
    code = _project_at(git, base.commit)
    code = code if code.removeprefix("V-").isdecimal() else require_checkout().code
    client = connect()
    query = urlencode({"checkout": client.checkout or []}, doseq=True)
    try:
        files = client.api("GET", f"projects/{code}/files/?{query}")["files"]
    except (Unreachable, Refused) as error:
        failure = server_failure(error)
        if failure.exit_code == Exit.REFUSED:
            raise
        return _exported(git, base, failure)
    has_checks = exported.CHECKS in files
    checked = _read_checks(files[exported.CHECKS], "from the server") if has_checks else []
    return Rules(checked, decisions_md.read_rules(files[exported.DECISIONS]))


def _read_checks(text: str, source: str) -> Checked:
    try:
        return rules_file.read_rules(text)
    except Invalid as fault:
        raise Failure(f"{exported.CHECKS} {source} cannot be read: {fault}", Exit.USAGE) from None


def _exported(git: GitReader, base: Base, failure: Failure) -> Rules:
    decisions = base.read(git, exported.DECISIONS)
    checks = _last_written_checks(git, base) or _last_readable_checks(git, base)
    present = {exported.CHECKS: checks, exported.DECISIONS: decisions}
    if not (names := [name for name in present if present[name]]):
        raise failure
    note = f"{failure.message} Read {' and '.join(names)} at {base.name}, which may be stale."
    if decisions and not exported.unstamped(decisions)[1]:
        note += f" {exported.DECISIONS} was edited by hand."
        for commit, text in _versions(git, base, exported.DECISIONS):
            if exported.unstamped(text)[1]:
                decisions = text
                note += f" {_what_is_used(commit)}"
                break
    checked, remark = checks or ([], "")
    return Rules(checked, decisions_md.read_rules(decisions), note + remark)


def _versions(git: GitReader, base: Base, name: str) -> Iterator[tuple[str, str]]:
    """Yield each commit that wrote the file in the base's history, newest first, with the text."""
    if not base.commit:
        return
    # Without the full history, a merge that kept one side's file would hide the other side's.
    options = ["--full-history", "--date-order", "--diff-merges=separate", "--root", "--no-color"]
    options += ["--no-show-signature", "--no-follow", "--format=%H", *RAW]
    commit = ""
    seen = set()
    for field in git.fields("log", *options, base.commit, "--", name):
        match field.split():
            case [_, mode, _, blob_id, _]:
                if blob_id not in seen and (read := git.reader(Blob(mode, blob_id))):
                    seen.add(blob_id)
                    yield commit, _whole_text(git, blob_id, read())
            case [word] if word != name:
                commit = word


def _whole_text(git: GitReader, blob_id: str, content: bytes) -> str:
    """Return a blob's text. The quick reader gives only a stand-in for a large one."""
    return plain_text(content) if is_text(content) else git.run("cat-file", "blob", blob_id)


def _last_written_checks(git: GitReader, base: Base) -> tuple[Checked, str] | None:
    """Return the checks that Hark wrote last, and a remark if the base has others.

    The ledger position decides, so that neither an edit nor a revert takes a check out of force.
    A project that the repository has left had another ledger, whose positions say nothing.
    """
    intact = [
        (position, commit, text)
        for commit, text in _versions(git, base, exported.CHECKS)
        if (position := rules_file.intact_position(text)) is not None
    ]
    if not intact:
        return None
    intact.sort(key=lambda version: -version[0])
    code = _project_at(git, base.commit)
    of_this_project = (version for version in intact if _project_at(git, version[1]) in ("", code))
    _, commit, text = next(of_this_project, intact[0])
    checked = _read_checks(text, f"at {commit[:8]}")
    present = base.read(git, exported.CHECKS)
    if ownership.says_the_same(exported.CHECKS, present.encode(), text.encode()):
        return checked, ""
    remark = f" {exported.CHECKS} at {base.name} is not what Hark last wrote."
    return checked, f"{remark} {_what_is_used(commit)}"


def _project_at(git: GitReader, commit: str) -> str:
    return Base(commit, commit).read(git, exported.PROJECT).strip().upper()


def _what_is_used(commit: str) -> str:
    return f"Until that change is accepted, the version at {commit[:8]} is used."


def _last_readable_checks(git: GitReader, base: Base) -> tuple[Checked, str] | None:
    """Return the newest checks that can be read, and a remark if they are not the base's.

    This is for a history in which no version has a checksum. A damaged file must not pass every
    change, nor block the change that mends it.
    """
    if not (base.commit and git.file_at(base.commit, exported.CHECKS)):
        return None
    try:
        return _read_checks(base.read(git, exported.CHECKS), f"at {base.name}"), ""
    except Failure as failure:
        problem = failure.message
    for commit, text in _versions(git, base, exported.CHECKS):
        with suppress(Invalid):
            checked = rules_file.read_rules(text)
            return checked, f" {problem} Its last readable version, at {commit[:8]}, is used."
    raise Failure(f"{problem} No earlier version of it can be read either.", Exit.USAGE)


def of_one_rule(ref: str) -> Rules:
    """Return one rule's checks: the proposed ones, if a revision is pending."""
    code = require_checkout().code
    record = connect().tool("context_read", venture=code, id=ref)[0]
    for line in record.get("news", []):  # the server tells it only once
        click.echo(f"News: {line}", err=True)
    revision = record.get("pending", record)
    if not revision.get("checks"):
        raise Failure(f"{record['ref']} has no checks.", Exit.USAGE)
    checks = with_paths(revision["checks"], revision.get("scope_paths", []))
    directive = revision.get("directive", "")
    rule = {"ref": record["ref"], "title": revision["title"], "directive": directive}
    note = None
    if revision["acceptance"] != "accepted" or record["applicability"] != "current":
        note = f"Revision {revision['revision']} of {record['ref']} is not in force."
    return Rules([rule | {"checks": checks}], note=note)


def of_a_file(file: Path) -> Rules:
    try:
        listed = rules_file.parse_json(file.read_bytes())
        checks = with_paths(validated([listed] if isinstance(listed, dict) else listed), [])
    except Invalid as fault:
        raise Failure(f"{file} cannot be read: {fault}", Exit.USAGE) from None
    return Rules([{"ref": file.name, "title": "", "directive": "", "checks": checks}])
