"""Read an archive, and refuse one that cannot be restored whole."""

import codecs
import json
from collections import Counter
from collections.abc import Iterator
from typing import IO

from pydantic import TypeAdapter, ValidationError

from hark.common import limits
from hark.common.errors import Invalid
from hark.common.formats.record_lines import SCHEMA_VERSION
from hark.server.records.kinds import KINDS
from hark.server.transfer.archives.lines import EndLine, Line, ProjectLine, RecordLine, SessionLine

MAX_LINE_BYTES = 64 * 1024 * 1024
_LINE: TypeAdapter[Line] = TypeAdapter(Line)


def read_lines(file: IO[bytes]) -> Iterator[Line]:
    """Read on from the file's position. After each line, `tell` is where the next begins."""
    for number, data in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), 1):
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


def check(file: IO[bytes]) -> tuple[ProjectLine, int]:
    """Check a whole archive. Return its first line, and the last ledger position that it names."""
    lines = read_lines(file)
    head = next(lines, None)
    if not isinstance(head, ProjectLine):
        raise _fault("This is not an archive from `hark export`. Import it into a project instead.")
    if head.scope == "personal":
        raise _fault("This archive is a personal memory. Bring it in with `hark import`.")
    repos = [repo.name for repo in head.repos]
    if "" in repos or len(set(repos)) < len(repos):
        raise _fault("The archive's repositories do not each have a name of their own.")
    seen: set[str] = set()
    referred_to: set[str | None] = set()
    counts: Counter[str] = Counter()
    position = 0
    line = None
    for line in lines:
        counts[line.type] += 1
        unique: list[str] = []
        if isinstance(line, RecordLine):
            _check_record(head, line)
            closed_at = [closure.position for part in line.revisions for closure in part.closures]
            changed_at = [line.changed_position, *(change.position for change in line.changes)]
            position = max(position, line.created_position, *changed_at, *closed_at)
            referred_to |= {line.superseded_by, *(part.supersedes for part in line.revisions)}
            unique = [line.ref, f"the position {line.created_position}"]
            unique += [f"the closure {at}" for at in closed_at]
            if line.key:
                unique.append(f"the key {line.key}")
        elif isinstance(line, SessionLine):
            _check_repositories(head, {line.repo})
            referred_to.add(line.handoff)
            unique = [f"the session {line.id}"]
        if twice := seen.intersection(unique):
            raise _fault(f"The archive holds {min(twice)} twice.")
        seen.update(unique)
    if line != EndLine(records=counts["record"], sessions=counts["session"]):
        raise _fault("The archive is incomplete: it was cut short, or lines were added or removed.")
    if missing := sorted(ref for ref in referred_to if ref and ref not in seen):
        raise _fault(f"The archive refers to {missing[0]}, which it does not hold.")
    return head, position


def _check_record(head: ProjectLine, record: RecordLine) -> None:
    identity = record.identity
    is_out_of_place = identity.is_workspace_wide and not KINDS[identity.kind].is_rule
    if is_out_of_place or identity.is_workspace_wide != head.holds_workspace_rules:
        raise _fault(f"{record.ref} does not belong in this archive.")
    for revision in record.revisions:
        _check_repositories(head, {revision.repo, *(part.repo for part in revision.found if part)})
        if unknown := set(revision.content.scope_repos) - {repo.name for repo in head.repos}:
            name = min(unknown)[:40]
            raise _fault(f"{record.ref} is limited to {name}, which the archive lacks.")
    if identity.is_personal:
        raise _fault(f"{record.ref} is personal, and cannot be part of a project.")


def _check_repositories(head: ProjectLine, keys: set[str]) -> None:
    if unknown := keys - {"", *(repo.name for repo in head.repos[1:])}:
        raise _fault(f"The archive refers to the repository {min(unknown)}, which it lacks.")


def _parsed(data: bytes) -> Line:
    if len(data) > MAX_LINE_BYTES:
        raise Invalid(f"it is over the limit of {MAX_LINE_BYTES >> 20} MiB.")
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
            limits.check_text("a text", value, MAX_LINE_BYTES)
        elif isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value


def _fault(message: str) -> Invalid:
    return Invalid(message, field="archive")
