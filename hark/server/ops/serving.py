"""What `hark serve` and `hark worker` do once Django is loaded."""

import os
import shutil
import socket
from contextlib import nullcontext, suppress

import click
import uvicorn
from django.conf import settings
from django.db import connection, connections
from django.urls import reverse
from uvicorn.supervisors import Multiprocess

from hark.celery import app
from hark.common.errors import Invalid
from hark.common.files import write_bytes
from hark.server.accounts import first_owner
from hark.server.core import environment, shared_cache
from hark.server.core.jobs.runner import AT_ONCE, running_jobs, take_over
from hark.server.ops.demo import add_demo
from hark.server.ops.migrating import migrated


def serve(listener: socket.socket, *, demo: bool, processes: int) -> None:
    with migrated():
        _create_owner_from_environment()
        if connection.vendor == "sqlite" and not settings.REDIS_URL:
            take_over()
        if demo:
            click.echo(f"The fictional demo project is {add_demo().code}.")
    config = uvicorn.Config(
        "hark.asgi:create_app",
        factory=True,
        log_config=None,
        access_log=False,  # addresses hold searches and one-time links
        proxy_headers=False,  # Django reads them, if HARK_BASE_URL says that there is a proxy
        workers=processes,
        ws="none",
        timeout_graceful_shutdown=5,
    )
    with suppress(OSError):
        address_file = settings.HARK_DATA_DIR / environment.ADDRESS_FILE
        write_bytes(str(address_file), settings.HARK_BASE_URL.encode())
    click.echo(f"Hark is at {settings.HARK_BASE_URL} (process {os.getpid()})")
    click.echo(f"Its data is in {settings.HARK_DATA_DIR}")
    if first_owner.needs_owner():
        link = settings.HARK_BASE_URL + reverse("setup", args=[first_owner.setup_key()])
        click.echo(f"Create the owner's account with this one-time link:\n\n    {link}\n")
    with nullcontext() if settings.REDIS_URL else running_jobs(), suppress(KeyboardInterrupt):
        connections.close_all()
        if processes > 1:
            _share_between_processes(listener.getsockname()[1])
            Multiprocess(config, sockets=[listener]).run()
        else:
            uvicorn.Server(config).run(sockets=[listener])


def work() -> None:
    if not settings.REDIS_URL:
        raise Invalid("REDIS_URL is not set, so `hark serve` runs the jobs and needs no worker.")
    with migrated():
        click.echo("The worker is running.")
    with running_jobs():
        connections.close_all()
        # Threads, because jobs mostly wait for git or the database, and a fork would copy the pool.
        pool = ["--pool=threads", f"--concurrency={sum(AT_ONCE.values())}"]
        no_peers = ["--without-heartbeat", "--without-gossip", "--without-mingle"]
        app.worker_main(["--quiet", "worker", *pool, *no_peers])


def _share_between_processes(port: int) -> None:
    """Put the paths of the shared cache and metrics in the environment that workers inherit."""
    folder = settings.HARK_DATA_DIR / "serving" / f"{socket.gethostname()}-{port}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if not settings.REDIS_URL:
        shared_cache.create(folder / "cache.sqlite3")
        os.environ[environment.SHARED_CACHE] = str(folder / "cache.sqlite3")
    if settings.HARK_METRICS_TOKEN:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)


def _create_owner_from_environment() -> None:
    email = environment.text("HARK_ADMIN_EMAIL")
    password = environment.text("HARK_ADMIN_PASSWORD")
    if (email or password) and first_owner.needs_owner():
        try:
            first_owner.create_first_owner(email=email, password=password)
        except Invalid as error:
            raise Invalid(f"HARK_ADMIN_{str(error.field).upper()}: {error}") from None
