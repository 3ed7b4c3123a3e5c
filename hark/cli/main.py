"""The `hark` command. Django is loaded only by the commands that need it."""

import click

from hark.cli import server


@click.group()
@click.version_option(package_name="hark-record", prog_name="hark")
def main() -> None:
    """A governed project record for teams that work with coding agents."""


main.add_command(server.serve)
main.add_command(server.worker)
main.add_command(server.verify)
main.add_command(server.reset_password)
