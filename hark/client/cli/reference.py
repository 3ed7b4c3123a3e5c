"""Print the command line's reference page from the commands themselves: `make docs`."""

import click

from hark.client.cli.main import CLIENT_COMMANDS, SERVER_COMMANDS, main

_INTRODUCTION = """\
# The command line

<!-- Generated from the code by `make docs`. -->

The commands from `hark login` to `hark export` talk to a server as an agent does: they propose,
and never accept. The rest run on the server's machine, and are not in the
[light client](connecting.md#the-light-client). [Settings](settings.md#the-client) says how a
command finds its server, and what its exit code means."""


def reference() -> str:
    blocks = [_INTRODUCTION]
    for name in [*CLIENT_COMMANDS, *SERVER_COMMANDS]:
        command = main.get_command(click.Context(main), name)
        assert command is not None
        context = click.Context(
            command, info_name=f"hark {name}", terminal_width=100, help_option_names=[]
        )
        blocks += [f"## `hark {name}`", f"```text\n{command.get_help(context)}\n```"]
    return "\n\n".join(blocks)
