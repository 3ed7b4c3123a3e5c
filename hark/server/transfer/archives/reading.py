"""Read an archive, and refuse one that cannot be restored whole."""

import codecs
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from pydantic import TypeAdapter, ValidationError

from hark.common import limits
from hark.common.errors import Invalid
from hark.common.formats.record_lines import SCHEMA_VERSION
from hark.server.records.kinds import KINDS
from hark.server.transfer.archives.lines import EndLine, Line, ProjectLine, RecordLine, SessionLine

LINE_BYTES = 64 * 1024 * 1024
_LINE: TypeAdapter[Line] = TypeAdapter(Line)


@dataclass(frozen=True)
class Contents:
    project: ProjectLine
    position: int  # the last of the ledger that its records dated from


def read_lines(file: IO[bytes]) -> Iterator[Line]:
    """Read on from the file's position. After each line, `tell` is where the next begins."""
    for number, data in enumerate(iter(lambda: file.readline(LINE_BYTES + 1), b""), 1):
        try:
            if data.strip():
                yield _parsed(data)
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"][1:]))
            reason = f"{where}: {fault['msg']}" if where else fault["msg"]
            raise _fault(f"Line {number}: {reason.replace('Value error, ', '')}.") from None
        except Invalid as problem:
            raise _fault(f"Line {number}: {problem}") from None


def check(file: IO[bytes]) -> Contents:
    lines = read_lines(file)
    head = next(lines, None)
    if not isinstance(head, ProjectLine):
        raise _fault("This is not an archive from `hark export`. Import it into a project instead.")
    if head.scope == "personal":
        raise _fault("This archive is a personal memory. Bring it in with `hark import`.")
    repos = [each.name for each in head.repos]
    if "" in repos or len(set(repos)) < len(repos):
        raise _fault("The archive's repositories do not each have a name of their own.")
    names: set[str] = set()
    named: set[str | None] = {None}
    counts: Counter[str] = Counter()
    position = 0
    last = None
    for last in lines:
        counts[last.type] += 1
        own: list[str] = []
        if isinstance(last, RecordLine):
            own = [
                last.ref,
                f"the position {last.created_position}",
                *([f"the key {last.key}"] if last.key else []),
            ]
            named |= {last.superseded_by, *(each.supersedes for each in last.revisions)}
            positions = (last.created_position, last.changed_position)
            position = max(position, *positions, *(each.position for each in last.changes))
            closed_at = [each.position for part in last.revisions for each in part.closures]
            own += [f"the closure {each}" for each in closed_at]
            position = max([position, *closed_at])
            _check_places(head, last)
            if last.identity.is_personal:
                raise _fault(f"{last.ref} is personal, and cannot be part of a project.")
        elif isinstance(last, SessionLine):
            own = [f"the session {last.id}"]
            named.add(last.handoff)
            _check_repositories(head, {last.repo})
        if twice := names.intersection(own):
            raise _fault(f"The archive holds {min(twice)} twice.")
        names.update(own)
    if last != EndLine(records=counts["record"], sessions=counts["session"]):
        raise _fault("The archive is incomplete: it was cut short, or lines were added or removed.")
    if missing := sorted(ref for ref in named if ref and ref not in names):
        raise _fault(f"The archive refers to {missing[0]}, which it does not hold.")
    return Contents(head, position)


def _check_places(head: ProjectLine, record: RecordLine) -> None:
    identity = record.identity
    is_out_of_place = identity.is_workspace_wide and not KINDS[identity.kind].is_rule
    if is_out_of_place or identity.is_workspace_wide != head.holds_workspace_rules:
        raise _fault(f"{record.ref} does not belong in this archive.")
    for revision in record.revisions:
        _check_repositories(head, {revision.repo, *(each.repo for each in revision.found if each)})
        if unknown := {*revision.content.scope_repos} - {each.name for each in head.repos}:
            raise _fault(
                f"{record.ref} is limited to {min(unknown)[:40]}, which the archive lacks."
            )


def _check_repositories(head: ProjectLine, keys: set[str]) -> None:
    if unknown := keys - {"", *(each.name for each in head.repos[1:])}:
        raise _fault(f"The archive refers to the repository {min(unknown)}, which it lacks.")


def _parsed(data: bytes) -> Line:
    if len(data) > LINE_BYTES:
        raise Invalid(f"it is over the limit of {LINE_BYTES >> 20} MiB.")
    try:
        line = json.loads(data.removeprefix(codecs.BOM_UTF8).decode())
    except (ValueError, RecursionError):
        raise Invalid(
            "it is not JSON in UTF-8. The file was cut short, or saved in another encoding."
        ) from None
    if not isinstance(line, dict) or "type" not in line:
        raise Invalid("it is not from `hark export`. Import the file into a project instead.")
    if line["type"] == "project" and line.get("schemaVersion") != SCHEMA_VERSION:
        raise Invalid(f"this Hark reads only schemaVersion {SCHEMA_VERSION}. Upgrade it.")
    _check_texts(line)
    return _LINE.validate_python(line)


def _check_texts(value: object) -> None:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            limits.check_text("a text", value, LINE_BYTES)
        elif isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value


def _fault(message: str) -> Invalid:
    return Invalid(message, field="archive")
