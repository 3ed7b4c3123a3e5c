"""`hark export`."""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from typing import IO

import click

from hark.cli.common import (
    Exit,
    Failure,
    connected,
    json_option,
    project_option,
    require_checkout,
    show,
)
from hark.formats.madr import MARK, madr_files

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
        with connected() as client:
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
    output.parent.mkdir(parents=True, exist_ok=True)
    with output.open("wb") as file:
        for line in archive:
            file.write(line)
    return int(json.loads(line)["records"])


def _write_folder(archive: IO[bytes], folder: Path) -> int:
    """A file of the same name is replaced only if an earlier export wrote it."""
    files = {folder / name: text for name, text in madr_files(map(json.loads, archive))}
    for path in files:
        if path.is_symlink() or (path.exists() and MARK.encode() not in path.read_bytes()):
            raise Failure(
                f"{path} exists, and Hark did not write it. Choose another --output.", Exit.REFUSED
            )
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_text(text, encoding="utf-8", newline="\n")
    return len(files)
