"""Where a command runs, how it prints, and how it fails."""

import enum
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import IO, Any

import click

from hark.client.checkout import Checkout, find_checkout
from hark.client.config import choose_server, load_settings
from hark.client.http import Client, NoRoom, Refused, Unreachable
from hark.common.formats.agents_md import Unwritable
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


@contextmanager
def without_tracebacks() -> Iterator[None]:
    """The last resort of a client command, for what it has no better words for."""
    try:
        yield
    except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
        raise  # click knows what to do with these
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise Failure(f"{place}{error.strerror or error}.", Exit.REFUSED) from None
    except (NoRoom, Unwritable) as error:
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
    """False in `hark-record-client`."""
    return find_spec("hark.server") is not None


def here() -> Checkout | None:
    return find_checkout(os.getcwd())


def require_checkout() -> Checkout:
    checkout = here()
    if checkout is None:
        raise Failure("This folder has no Hark project. Run `hark init`.", Exit.USAGE)
    return checkout


@contextmanager
def connected(client: Client | None = None) -> Iterator[Client]:
    try:
        checkout = here()
        client = client or Client(choose_server(load_settings(), checkout))
        client.checkout = checkout.signs if checkout else None
        yield client
    except Unreachable as error:
        raise Failure(f"{error}.", Exit.UNREACHABLE) from None
    except Refused as refusal:
        if refusal.status == 401:
            raise Failure(f"{refusal} Run `hark login`.", Exit.NOT_SIGNED_IN) from None
        raise Failure(str(refusal), Exit.REFUSED) from None


def in_checkout(client: Client) -> list[tuple[str, str]]:
    """For a query string."""
    return [("checkout", each) for each in client.checkout or []]


def show(data: object, text: str, *, as_json: bool) -> None:
    click.echo(json.dumps(data, indent=2) if as_json else text)
