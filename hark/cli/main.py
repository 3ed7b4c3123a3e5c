"""The `hark` command. Django is loaded only by the commands that need it."""

import click

from hark.cli import check, exporting, importing, login, record, server
from hark.cli.setup import doctor, init


@click.group()
@click.version_option(package_name="hark-record", prog_name="hark")
def main() -> None:
    """A governed project record for teams that work with coding agents."""


for command in (
    server.serve,
    server.worker,
    server.verify,
    server.reset_password,
    server.backup,
    server.restore,
    login.login,
    login.logout,
    init.init,
    init.uninstall,
    doctor.doctor,
    check.check,
    record.status,
    record.brief,
    record.search,
    record.propose,
    record.handoff,
    record.pull,
    importing.import_files,
    exporting.export,
):
    main.add_command(command)
