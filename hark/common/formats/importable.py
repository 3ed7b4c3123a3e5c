"""Read any file that can be imported. The command line and the server both come here."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import PurePosixPath

from hark.common import limits
from hark.common.formats import decisions_md, ownership, record_lines
from hark.common.formats.documents.encoding import decode
from hark.common.formats.documents.parsed import ParsedRecord, Skipped
from hark.common.formats.documents.reader import read_document
from hark.common.text import exported

MAX_FAULTS = 20
_MORE = re.compile(r"([0-9][0-9,]{0,11}) more (?:entries|files)")
TOO_LARGE = f"it is over the limit of {limits.DOCUMENT_BYTES >> 20} MiB"


def read_file(path: str, data: bytes, read_as: str = "") -> tuple[list[ParsedRecord], list[str]]:
    """Return what the file holds, and the reason for each part of it that was skipped."""
    try:
        if len(data) > limits.DOCUMENT_BYTES:
            raise Skipped(TOO_LARGE)
        if not record_lines.is_record_file(path):
            first, *others = read_document(path, data, read_as)
            return [replace(first, left_out=[]), *others], first_faults(first.left_out)
        results = list(record_lines.read_text(path, decode(data)))
    except Skipped as reason:
        return [], [str(reason)]
    faults = [str(result) for result in results if isinstance(result, Skipped)]
    records = [result for result in results if isinstance(result, ParsedRecord)]
    return records, first_faults(faults) if results else ["it holds no records"]


def count_skipped(rows: Iterable[tuple[str, str]]) -> int:
    """Count what was skipped, by paths and reasons. A last row stands for those not named."""
    more = (_MORE.fullmatch(path) or _MORE.fullmatch(reason) for path, reason in rows)
    return sum(int(match[1].replace(",", "")) if match else 1 for match in more)


def first_faults(faults: list[str]) -> list[str]:
    if len(faults) <= MAX_FAULTS:
        return faults
    return [*faults[:MAX_FAULTS], f"{len(faults) - MAX_FAULTS:,} more entries"]


def for_import(name: str, content: bytes) -> tuple[str, bytes]:
    """Return a foreign file in a form that the importer reads: its rules, or else one note."""
    text = ownership.harks_part(name, content)
    path = PurePosixPath(name)
    if code := exported.project_code(text):
        lines = [
            asdict(rule) | {"id": f"{code}/{rule.ref}", "body": rule.body or rule.title}
            for rule in decisions_md.read_every_rule(text)
        ]
    elif name == exported.DECISIONS and read_file(name, content)[0]:
        return name, content
    else:
        lines = []
    lines = lines or [{"id": name, "kind": "note", "title": f"The earlier {name}", "body": text}]
    return f"{path.stem}.jsonl", "\n".join(map(json.dumps, lines)).encode()


def is_id_of_held_text(record_id: str) -> bool:
    """Return whether `for_import` gave the id, which is then the same in every repository."""
    names = (*exported.OWN_FILES, exported.AGENTS)
    is_a_name = record_id in names or exported.is_rule_file(record_id)
    return is_a_name or bool(re.fullmatch(r"V-\d+/[A-Z-]+\d+", record_id))
