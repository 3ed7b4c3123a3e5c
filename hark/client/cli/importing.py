"""`hark import`."""

import base64
import hashlib
import os
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from hark.client.checkout import Checkout
from hark.client.cli import import_sources, repo_info
from hark.client.cli.import_sources import Reading
from hark.client.cli.shared import (
    Exit,
    Failure,
    connect,
    here,
    json_option,
    progress,
    project_option,
    require_checkout,
    show,
)
from hark.client.http import Client
from hark.common import limits
from hark.common.formats.documents.links import successors
from hark.common.formats.documents.parsed import NOT_A_DECISION, READ_AS
from hark.common.formats.importable import count_skipped
from hark.common.formats.record_lines import is_record_file
from hark.common.text.plain import excerpt, one_line, printable

MAX_FILES_PER_PART = 50
PREVIEWED = ("directive", "rationale", "rejected_alternatives", "scope_paths")
MAX_STALL_SECONDS = 60


@click.command("import")
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(exists=True, readable=False, path_type=Path)
)
@click.option("--dry-run", is_flag=True, help="Only show what would be imported. Needs no server.")
@click.option("--as", "read_as", type=click.Choice(READ_AS), help="Read each document as this.")
@project_option
@json_option
def import_files(
    paths: tuple[Path, ...], dry_run: bool, read_as: str | None, project: str | None, as_json: bool
) -> None:
    """Import decision records, instruction files, skills, memory or JSON, as candidates."""
    files = import_sources.files_under(paths)
    if len(files) > limits.IMPORTED_FILES:
        limit = f"{limits.IMPORTED_FILES:,}"
        raise Failure(f"That is {len(files):,} files; one import takes {limit}.", Exit.REFUSED)
    checkout = here()
    top = checkout.root if checkout else repo_info.git(Path.cwd(), "rev-parse", "--show-toplevel")
    root = Path(top or Path.cwd()).resolve()
    if dry_run:
        result = preview(files, root, read_as or "")
    else:
        code = project or require_checkout().code
        result = send(connect(), code, files, root, read_as or "")
    show(result, _described(result), as_json=as_json)


def offer(client: Client, code: str, root: Path, *, yes: bool) -> None:
    """Offer to import the usual files. An agent's notes are sent only if a person agrees."""
    files = import_sources.usual_files(root)
    if links := import_sources.usual_links(root, files):
        named = printable(", ".join(links[:10]))
        click.echo(f"Hark follows a link only if you name it to `hark import`: {named}")
    items = preview(files, root)["items"]
    if not items:
        return
    click.echo(f"Hark can import {_tally(items)}, as proposals for you to review.")
    if not yes and click.confirm("Import them?", default=True):
        click.echo(_summary(send(client, code, files, root)))
    else:
        places = {item["path"].rpartition("/")[0] or item["path"] for item in items}
        click.echo(f"To do so, run `hark import` on: {', '.join(sorted(places)[:10])}")


def preview(files: list[Path], root: Path, read_as: str = "") -> dict[str, Any]:
    records = []
    skipped = []
    for reading in import_sources.read_all(files, root, read_as):
        records += [replace(record, original="", body="") for record in reading.records]
        skipped += [{"path": reading.path, "reason": reason} for reason in reading.reasons]
    links = successors(records)
    items = [
        {
            **{name: getattr(record, name) for name in ("path", "kind", "title", "source_status")},
            **{name: value for name in PREVIEWED if (value := getattr(record, name))},
            "date": record.date and record.date.isoformat(),
            "superseded_by": links.get(record.name),
            "personal": bool(record.personal),
            "warnings": record.warnings,
        }
        for record in records
    ]
    return {"batch": None, "items": items, "skipped": skipped}


def send(
    client: Client, code: str, files: list[Path], root: Path, read_as: str = ""
) -> dict[str, Any]:
    checkout = Checkout(str(root), code)
    folder = hashlib.sha256(os.fsencode(checkout.main_root)).hexdigest()[:16]
    source = {"checkout": client.checkout or checkout.identifiers or None, "folder": folder}
    if read_as:
        source["read_as"] = read_as
    batch = client.api("POST", f"projects/{code}/imports/", source | {"more": True})
    address = f"imports/{batch['batch']}/files/"
    # Only this side can tell a file that was moved or renamed from one that is not being sent.
    gone = import_sources.gone_from(root, batch["earlier_files"])
    for start in range(0, len(gone), limits.LIST_ITEMS):
        client.api("POST", address, {"gone": gone[start : start + limits.LIST_ITEMS], "more": True})
    for part in _one_ahead(_parts(import_sources.read_all(files, root, read_as))):
        batch = client.api("POST", address, part | source)
    moved_at = time.monotonic()
    with progress(batch["waiting"], "Importing") as bar:
        while batch["state"] == "reading":
            if time.monotonic() - moved_at > MAX_STALL_SECONDS:
                problem = "The server has the files, but no job is reading them."
                raise Failure(f"{problem} See {batch['url']}", Exit.UNREACHABLE)
            time.sleep(0.1)
            waiting = batch["waiting"]
            batch = client.api("GET", f"imports/{batch['batch']}/")
            if done := waiting - batch["waiting"]:
                moved_at = time.monotonic()
                bar.update(done)
    return dict(batch)


def encoded_file(path: str, content: bytes) -> dict[str, str]:
    return {"path": path, "content": base64.b64encode(content).decode()}


def _one_ahead(parts: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Read the next part while the server is at work on this one."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, parts, None)
        while part := coming.result():
            coming = thread.submit(next, parts, None)
            yield part


def _parts(readings: Iterator[Reading]) -> Iterator[dict[str, Any]]:
    """Yield an import's requests. Of a file without records, only name and reason are sent."""
    files: list[dict[str, str]] = []
    skipped: list[dict[str, str]] = []
    size = 0
    for reading in readings:
        file_size = len(reading.data) if reading.records else 0
        is_full = len(files) + len(skipped) >= MAX_FILES_PER_PART
        if is_full or size + file_size > limits.DOCUMENT_BYTES:
            yield {"files": files, "skipped": skipped, "more": True}
            files = []
            skipped = []
            size = 0
        size += file_size
        if reading.records:
            files.append(encoded_file(reading.path, reading.data))
        if is_record_file(reading.path) or not reading.records:  # else the server finds the same
            skipped += [{"path": reading.path, "reason": reason} for reason in reading.reasons]
    yield {"files": files, "skipped": skipped, "more": False}


def _described(result: dict[str, Any]) -> str:
    lines = []
    for item in result["items"]:
        if item.get("outcome") != "unchanged":
            kind = f"personal {item['kind']}" if item["personal"] else item["kind"]
            facts = ", ".join(filter(None, [kind, item["source_status"], item["date"]]))
            lines.append(f"{item['path']}: {excerpt(item['title'], 80)} ({facts})")
            lines += [f"  warning: {warning}" for warning in item["warnings"]]
    lines += [f"Skipped {skip['path']}: {one_line(skip['reason'])}" for skip in result["skipped"]]
    if any(skip["reason"] == NOT_A_DECISION for skip in result["skipped"]):
        lines.append("To import such a document, add --as note, skill, convention or decision.")
    return "\n".join([*map(printable, lines), _summary(result)])


def _summary(result: dict[str, Any]) -> str:
    items = result["items"]
    rows = [(skip["path"], skip["reason"]) for skip in result["skipped"]]
    skipped = f"{count_skipped(rows)} skipped"
    if result["batch"] is None:
        return f"Would import {_tally(items)}; {skipped}."
    counts = Counter(item["outcome"] for item in items)
    summary = f"{counts['new']} new, {counts['revised']} changed, {counts['unchanged']} unchanged"
    if unsure := counts["unsure"]:
        summary += f", {unsure} of which a person must say whether it updates a record or is new"
    return f"{summary}, {skipped}. Nothing is in force until a person accepts it: {result['url']}"


def _tally(items: list[dict[str, Any]]) -> str:
    counts = Counter(item["kind"] or "note" for item in items)
    return ", ".join(f"{n} {kind}{'s' * (n != 1)}" for kind, n in counts.items()) or "nothing"
