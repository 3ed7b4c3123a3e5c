"""The `hark` command. It loads only the code of the subcommand that is run."""

import io
import json
import re
import sys
from importlib import import_module
from typing import Any

import click

from hark.client.cli.shared import has_the_server, without_tracebacks
from hark.common.names import VERSION

SERVER_COMMANDS = ("serve", "worker", "verify", "reset-password", "backup", "restore")
# The module and the function of each
CLIENT_COMMANDS = {
    "login": ("login", "login"),
    "logout": ("login", "logout"),
    "init": ("setup.init", "init"),
    "uninstall": ("setup.init", "uninstall"),
    "doctor": ("setup.doctor", "doctor"),
    "check": ("check.command", "check"),
    "status": ("record", "status"),
    "brief": ("record", "brief"),
    "search": ("record", "search"),
    "read": ("record", "read"),
    "list": ("record", "list_records"),
    "propose": ("record", "propose"),
    "handoff": ("record", "handoff"),
    "why": ("why", "why"),
    "pull": ("pull", "pull"),
    "import": ("importing", "import_files"),
    "export": ("exporting", "export"),
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*CLIENT_COMMANDS, *(SERVER_COMMANDS if has_the_server() else ())])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in SERVER_COMMANDS:
            return _server_command(cmd_name)
        if cmd_name not in CLIENT_COMMANDS:
            return None
        module, function = CLIENT_COMMANDS[cmd_name]
        command: click.Command = getattr(import_module(f"hark.client.cli.{module}"), function)
        assert command.callback is not None
        command.callback = without_tracebacks()(command.callback)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        words = f" {' '.join(ctx.args)} "
        try:
            return super().invoke(ctx)
        except click.UsageError as error:  # which may come before the options have been read
            if re.search(" --(json|format[ =]json) ", words):
                click.echo(json.dumps({"error": "usage", "detail": error.format_message()}))
            raise


def _server_command(name: str) -> click.Command:
    if not has_the_server():
        raise click.ClickException(
            "This is hark-record-client, which has no server. Uninstall it, and install "
            "hark-record, which has both."
        )
    from hark.server.commands import COMMANDS

    return next(command for command in COMMANDS if command.name == name)


@click.group(cls=Commands)
@click.version_option(VERSION, prog_name="hark")
def main() -> None:
    """A governed project record for teams that work with coding agents."""
    for stream in (sys.stdout, sys.stderr):  # Windows starts them in a code page such as cp1252
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
