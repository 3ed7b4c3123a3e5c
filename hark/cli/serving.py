"""What `hark serve` does once Django is loaded."""

import socket
from contextlib import suppress

import click
import uvicorn
from django.conf import settings
from django.core.management import call_command
from django.db import connections
from django.urls import reverse

from hark import environment
from hark.accounts import first_owner
from hark.cli.demo import add_demo
from hark.errors import Invalid
from hark.jobs.runner import running_jobs


def serve(listener: socket.socket, *, demo: bool) -> None:
    call_command("migrate", verbosity=0)
    _create_owner_from_environment()
    if demo:
        click.echo(f"The fictional demo project is {add_demo().code}.")
    config = uvicorn.Config(
        "hark.asgi:create_app",
        factory=True,
        log_config=None,
        access_log=False,  # addresses hold searches and one-time links
        ws="none",
        timeout_graceful_shutdown=5,
    )
    click.echo(f"Hark is at {settings.HARK_BASE_URL}, with its data in {settings.HARK_DATA_DIR}")
    if first_owner.needs_owner():
        link = settings.HARK_BASE_URL + reverse("setup", args=[first_owner.setup_key()])
        click.echo(f"Create the owner's account with this one-time link:\n\n    {link}\n")
    with running_jobs(), suppress(KeyboardInterrupt):
        connections.close_all()
        uvicorn.Server(config).run(sockets=[listener])


def _create_owner_from_environment() -> None:
    email, password = environment.text("HARK_ADMIN_EMAIL"), environment.text("HARK_ADMIN_PASSWORD")
    if (email or password) and first_owner.needs_owner():
        try:
            first_owner.create_first_owner(email=email, password=password)
        except Invalid as error:
            raise Invalid(f"HARK_ADMIN_{str(error.field).upper()}: {error}") from None
