"""Commands that run where Hark's data is."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import click

from hark.errors import Refusal
from hark.locations import DEFAULT_HOST, DEFAULT_PORT

_EVERY_ADDRESS = ("0.0.0.0", "::")


@click.command()
@click.option("--host", default=DEFAULT_HOST, show_default=True)
@click.option("--port", default=DEFAULT_PORT, show_default=True, type=click.IntRange(1, 65535))
@click.option("--demo", is_flag=True, help="Add a fictional project to look around in.")
@click.option(
    "--processes",
    default=1,
    show_default=True,
    type=click.IntRange(1, 64),
    help="Web processes. More than one needs REDIS_URL.",
)
def serve(host: str, port: int, demo: bool, processes: int) -> None:
    """Migrate, then serve pages, API and MCP. Without REDIS_URL, run the jobs too."""
    if not os.environ.get("HARK_BASE_URL"):
        reachable = "127.0.0.1" if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        os.environ["HARK_BASE_URL"] = f"http://{reachable}:{port}"
    with _listening(host, port) as listener, _django():
        from hark.cli import serving

        serving.serve(listener, demo=demo, processes=processes)


@click.command()
def worker() -> None:
    """Run the Celery worker and the schedule, where REDIS_URL is set."""
    with _django():
        from hark.cli import serving

        serving.work()


@click.command("reset-password")
@click.argument("email")
@click.option("--remove-two-factor", is_flag=True, help="For a lost authenticator.")
def reset_password(email: str, remove_two_factor: bool) -> None:
    """Print a one-time link at which a person chooses a new password."""
    with _django():
        from hark.accounts.recovery import reset_link
        from hark.cli.database import require_database

        require_database()
        click.echo(reset_link(email, remove_two_factor=remove_two_factor))


@click.command()
def verify() -> None:
    """Check every project's ledger, and that the tables agree with it."""
    with _django():
        from hark.cli.database import require_database
        from hark.ledger.verify import verify_chain
        from hark.projects.models import Project

        require_database()
        problems = 0
        for project in Project.objects.all():
            report = verify_chain(project.chain_id, with_rows=project.is_reachable)
            click.echo(f"{project.code}: {report.events} events, {len(report.problems)} problems")
            for problem in report.problems:
                click.echo(f"  {problem}")
            problems += len(report.problems)
    if problems:
        raise click.ClickException("The record does not agree with its ledger.")
    click.echo("The record agrees with its ledger.")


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
def _django() -> Iterator[None]:
    """Load Django, and turn what an operator can mend into one line."""
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError

    # Not `setdefault`: the shell may be set up for the user's own Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "hark.settings"
    try:
        django.setup()
        yield
    except (ImproperlyConfigured, Refusal) as error:
        raise click.ClickException(str(error)) from None
    except OperationalError as error:
        where = "DATABASE_URL" if os.environ.get("DATABASE_URL") else "HARK_DATA_DIR"
        reason = str(error).partition("\n")[0]
        raise click.ClickException(f"The database in {where} cannot be used: {reason}") from None
