"""`hark export`."""

import json
import os
import shutil
import sys
import tempfile
from collections import deque
from pathlib import Path
from typing import IO

import click

from hark.client.cli.shared import (
    Exit,
    Failure,
    connect,
    json_option,
    project_option,
    require_checkout,
    show,
)
from hark.common.files import read_text
from hark.common.formats import madr
from hark.common.formats.working_tree import replace_file

PREPARING_SECONDS = 600  # the server writes all of an archive before it sends the first byte


@click.command()
@click.option(
    "--format", "form", type=click.Choice(["jsonl", "adr"]), default="jsonl", show_default=True
)
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    help="A file; for adr, a folder. Default: standard output; for adr, hark-decisions.",
)
@click.option("--personal", is_flag=True, help="Your personal memory, instead of a project.")
@project_option
@json_option
def export(
    form: str, output: Path | None, personal: bool, project: str | None, as_json: bool
) -> None:
    """Write the whole project as an archive, or its decisions as a MADR folder."""
    address = "memory/" if personal else f"projects/{project or require_checkout().code}/"
    with tempfile.TemporaryFile() as archive:
        client = connect()
        client.timeout = PREPARING_SECONDS
        client.download(f"{address}archive/", archive)
        archive.seek(0)
        if form == "jsonl" and output in (None, Path("-")):
            shutil.copyfileobj(archive, sys.stdout.buffer)
            return
        output = output or Path("hark-decisions")
        try:
            count = (_write_folder if form == "adr" else _write_file)(archive, output)
        except OSError as error:
            raise Failure(f"{output} cannot be written: {error.strerror}.", Exit.REFUSED) from None
    result = {"path": str(output), "records": count}
    show(result, f"Wrote {count} record{'s' * (count != 1)} to {output}.", as_json=as_json)


def _write_file(archive: IO[bytes], output: Path) -> int:
    """Write the archive, and return its number of records. A failure spares an earlier one."""
    [end] = deque(archive, maxlen=1)
    archive.seek(0)
    if output.exists() and not output.is_file():  # a pipe or a device
        with output.open("wb") as file:
            shutil.copyfileobj(archive, file)
    else:
        replace_file(output.resolve(), archive)
    return int(json.loads(end)["records"])


def _write_folder(archive: IO[bytes], folder: Path) -> int:
    """Write the MADR files, and return how many they are.

    Only what an earlier export of this project wrote is replaced, or removed if outdated.
    """
    lines = map(json.loads, archive)
    mark = madr.mark_of(next(lines)["id"])
    files = {folder / name: text for name, text in madr.madr_files(lines, mark)}
    earlier = {
        path
        for path in folder.glob("*.md")
        if not path.is_symlink() and madr.is_exported(path.name, read_text(str(path)), mark)
    }
    for path in files.keys() - earlier:
        if os.path.lexists(path):
            problem = f"{path} exists, and Hark did not write it for this project."
            raise Failure(f"{problem} Choose another --output.", Exit.REFUSED)
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        replace_file(path, text.encode())
    for path in sorted(earlier - files.keys()):
        path.unlink()
        click.echo(f"Removed {path}, which was out of date.", err=True)
    return len(files)
