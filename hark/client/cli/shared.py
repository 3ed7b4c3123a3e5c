"""Where a command runs, how it prints, and how it fails."""

import enum
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import IO, Any

import click

from hark.client.checkout import Checkout, find_checkout
from hark.client.config import Server, choose_server, load_settings
from hark.client.http import Client, Refused, Unreachable
from hark.common.errors import Unwritable
from hark.common.text.plain import excerpt


class Exit(enum.IntEnum):
    NOTHING_FOUND = 1
    USAGE = 2
    UNREACHABLE = 3
    NOT_SIGNED_IN = 4
    REFUSED = 5


class Failure(click.ClickException):
    def __init__(self, message: str, code: Exit) -> None:
        super().__init__(message)
        self.exit_code = code  # type: ignore[misc]
        self.name = code.name.lower()
        self.as_json = bool(click.get_current_context().params.get("as_json"))

    def show(self, file: IO[Any] | None = None) -> None:
        if self.as_json:
            click.echo(json.dumps({"error": self.name, "detail": self.message}))
        super().show(file)


def server_failure(error: Unreachable | Refused) -> Failure:
    if isinstance(error, Unreachable):
        return Failure(f"{error}.", Exit.UNREACHABLE)
    if error.status == 401:
        return Failure(f"{error} Run `hark login`.", Exit.NOT_SIGNED_IN)
    return Failure(str(error), Exit.REFUSED)


@contextmanager
def without_tracebacks() -> Iterator[None]:
    """Turn whatever a client command raises into a message and an exit code."""
    try:
        yield
    except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
        raise  # click knows what to do with these
    except (Unreachable, Refused) as error:
        raise server_failure(error) from None
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise Failure(f"{place}{error.strerror or error}.", Exit.REFUSED) from None
    except Unwritable as error:
        raise Failure(f"A file cannot be written: {error}.", Exit.REFUSED) from None
    except Exception as error:
        if os.environ.get("HARK_TRACEBACK"):
            raise
        cause = excerpt(f"{type(error).__name__}: {error}", 200)
        advice = "`hark doctor` checks the set-up, and HARK_TRACEBACK=1 shows the place."
        problem = f"A reply or a file is not as Hark expects it ({cause})."
        raise Failure(f"{problem} {advice}", Exit.REFUSED) from None


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
project_option = click.option("--project", metavar="CODE", help="Default: from .hark/project.")
session_option = click.option(
    "--session", envvar="HARK_SESSION", metavar="ID", help="The session to join."
)


def has_the_server() -> bool:
    """Return False in `hark-record-client`, which is installed without the server."""
    return find_spec("hark.server") is not None


def here() -> Checkout | None:
    return find_checkout(os.getcwd())


def require_checkout() -> Checkout:
    checkout = here()
    if checkout is None:
        raise Failure("This folder has no Hark project. Run `hark init`.", Exit.USAGE)
    return checkout


def current_server() -> Server:
    return choose_server(load_settings(), here())


def connect(server: Server | None = None) -> Client:
    """Return a client whose calls say which checkout the command runs in."""
    client = Client(server or current_server())
    if checkout := here():
        client.checkout = checkout.identifiers
    return client


def show(data: object, text: str, *, as_json: bool) -> None:
    click.echo(json.dumps(data, indent=2) if as_json else text)


def progress(length: int, label: str) -> Any:
    """Return a progress bar, which stays hidden for a few items."""
    return click.progressbar(
        length=length, label=label, file=sys.stderr, show_pos=True, hidden=length < 20
    )
