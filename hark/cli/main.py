"""The `hark` command. Django is loaded only by the commands that need it."""

import io
import sys

import click

from hark.base.names import VERSION
from hark.cli import exporting, importing, login, pull, record, server
from hark.cli.check.command import check
from hark.cli.common import without_tracebacks
from hark.cli.setup import doctor, init


@click.group()
@click.version_option(VERSION, prog_name="hark")
def main() -> None:
    """A governed project record for teams that work with coding agents."""
    for stream in (sys.stdout, sys.stderr):  # Windows starts them in a code page such as cp1252
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


for command in (
    server.serve,
    server.worker,
    server.verify,
    server.reset_password,
    server.backup,
    server.restore,
):
    main.add_command(command)

for command in (
    login.login,
    login.logout,
    init.init,
    init.uninstall,
    doctor.doctor,
    check,
    record.status,
    record.brief,
    record.search,
    record.read,
    record.list_records,
    record.propose,
    record.handoff,
    pull.pull,
    importing.import_files,
    exporting.export,
):
    assert command.callback is not None
    command.callback = without_tracebacks()(command.callback)
    main.add_command(command)
