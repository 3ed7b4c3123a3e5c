"""The subcommands of `hark` that run where its data is. Each loads Django when it runs."""

import gc
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from hark.common.errors import Refusal
from hark.common.locations import DEFAULT_HOST, DEFAULT_PORT

_EVERY_ADDRESS = ("0.0.0.0", "::")
_OBJECTS_A_COLLECTION = 10_000  # at the default of 700, collecting slows start-up and bulk work
_WITH_EVERY_APP = "hark.server.ops.backup_settings"


@click.command()
@click.option("--host", default=DEFAULT_HOST, show_default=True)
@click.option("--port", default=DEFAULT_PORT, show_default=True, type=click.IntRange(1, 65535))
@click.option("--demo", is_flag=True, help="Add a fictional project to look around in.")
@click.option(
    "--processes",
    default=1,
    show_default=True,
    type=click.IntRange(1, 64),
    help="Web processes. Up to one for each core helps.",
)
def serve(host: str, port: int, demo: bool, processes: int) -> None:
    """Migrate, then serve pages, API and MCP. Without REDIS_URL, run the jobs too."""
    if not os.environ.get("HARK_BASE_URL"):
        reachable = "127.0.0.1" if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        os.environ["HARK_BASE_URL"] = f"http://{reachable}:{port}"
    with _listening(host, port) as listener, _django():
        from hark.server.ops import serving

        serving.serve(listener, demo=demo, processes=processes)


@click.command()
def worker() -> None:
    """Run the Celery worker and the schedule, where REDIS_URL is set."""
    with _django():
        from hark.server.ops import serving

        serving.work()


@click.command("reset-password")
@click.argument("email")
@click.option("--remove-two-factor", is_flag=True, help="For a lost authenticator.")
def reset_password(email: str, remove_two_factor: bool) -> None:
    """Print a one-time link at which a person chooses a new password."""
    with _django():
        from hark.server.ops.migrating import require_database
        from hark.server.ops.recovery import reset_link

        require_database()
        click.echo(reset_link(email, remove_two_factor=remove_two_factor))


@click.command()
@click.option(
    "--checkout",
    "checkouts",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Also compare the ledger with the stamps of the files exported into this repository.",
)
def verify(checkouts: tuple[Path, ...]) -> None:
    """Check every project's ledger, and that the tables agree with it."""
    with _django():
        from hark.server.ops.migrating import require_database
        from hark.server.ops.verifying import verify_checkout, verify_projects

        require_database()
        if verify_projects() + sum(map(verify_checkout, checkouts)):
            raise click.ClickException("The record does not agree with its ledger.")
    click.echo("The record agrees with its ledger.")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def backup(file: Path, force: bool) -> None:
    """Write one consistent copy of all data and the secret key. Hark may be serving."""
    if file.exists() and not force:
        raise click.ClickException(f"{file} exists. Choose another name, or add --force.")
    with _django(_WITH_EVERY_APP):
        from hark.server.ops.backups import back_up

        click.echo(f"Wrote {back_up(file):,} rows to {file}. It holds secrets; keep it private.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace the data that is here, keeping a copy of it.")
def restore(file: Path, force: bool) -> None:
    """Load a backup into SQLite or PostgreSQL, whichever it came from. Stop Hark first."""
    with _django(_WITH_EVERY_APP):
        from hark.server.ops.backups import restore_from

        click.echo(f"Restored {restore_from(file, force=force):,} rows.")


COMMANDS = [serve, worker, verify, reset_password, backup, restore]


@contextmanager
def _listening(host: str, port: int) -> Iterator[socket.socket]:
    """Take the port first, so that a second `hark serve` stops before it touches any data."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise click.ClickException(f"Cannot listen on {host}, port {port}: {reason}.") from None
    with listener:
        # Connections inherit this. Without it, each reply waits 40 ms for a delayed ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield listener


@contextmanager
def _django(settings: str = "hark.settings") -> Iterator[None]:
    """Load Django, and turn what an operator can mend into one line."""
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError

    gc.set_threshold(_OBJECTS_A_COLLECTION)
    # Not `setdefault`: the shell may be set up for the user's own Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = settings
    try:
        django.setup()
        yield
    except (ImproperlyConfigured, Refusal) as error:
        raise click.ClickException(str(error)) from None
    except DatabaseError as error:
        where = "DATABASE_URL" if os.environ.get("DATABASE_URL") else "HARK_DATA_DIR"
        reason = str(error).partition("\n")[0]
        raise click.ClickException(f"The database in {where} cannot be used: {reason}") from None
