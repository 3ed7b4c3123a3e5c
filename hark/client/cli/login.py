"""Signing in and out. A login is stored for its server's address, and sent only there."""

import sys
import time
import webbrowser
from contextlib import suppress
from urllib.parse import urlsplit

import click

from hark.client import config
from hark.client.cli.shared import Exit, Failure, connect, current_server
from hark.client.http import Client, Refused, Unreachable
from hark.client.state import forget_server
from hark.common.names import LOOPBACK

DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"


@click.command()
@click.argument("url", required=False)
@click.option("--with-token", is_flag=True, help="Read a personal token from standard input.")
def login(url: str | None, with_token: bool) -> None:
    """Sign in to a Hark server, through the browser or with a token."""
    usual = current_server()  # which also drops any proxy or authority that the repository sets
    url = server_address(url or usual.url)
    if url.startswith("http:") and urlsplit(url).hostname not in LOOPBACK:
        click.echo("This address is not https, so your token will travel in the clear.", err=True)
    token = _read_token() if with_token else ""
    client = connect(config.Server(url, token))
    if not token:
        _sign_in_by_browser(client)
    caller = client.api("GET", "caller/")
    if token:
        config.save_login(url, {"token": token})
    config.save_settings({**config.load_settings(), "server": url})
    click.echo(f"Signed in to {url} as {caller['name']}.")
    if (used := current_server().url) != url:
        click.echo(f"This folder still uses {used}. To move it: hark init --server {url}")
    if not caller["can_write"]:
        click.echo("This sign-in only reads, so hooks cannot hand off.")


@click.command()
def logout() -> None:
    """Forget the stored login, and revoke it if it came from the browser."""
    url = current_server().url
    stored = config.load_login(url)
    if not stored:
        click.echo(f"You are not signed in to {url}.")
        return
    is_revoked = False
    if "refresh_token" in stored:
        with suppress(Unreachable, Refused):
            Client(config.Server(url)).oauth("revoke", token=stored["refresh_token"])
            is_revoked = True
    config.save_login(url, None)
    forget_server(url)
    rest = "" if is_revoked else f" The token works until you revoke it at {url}/connections/."
    click.echo(f"Signed out of {url}.{rest}")


def server_address(given: str) -> str:
    with suppress(ValueError):
        if "://" not in given:
            scheme = "http" if urlsplit(f"//{given}").hostname in LOOPBACK else "https"
            given = f"{scheme}://{given}"
        parts = urlsplit(given)
        if parts.scheme in ("http", "https") and parts.hostname and not parts.username:
            return f"{parts.scheme}://{parts.netloc.lower()}"
    raise Failure("Give an address such as https://hark.example.com.", Exit.USAGE)


def _read_token() -> str:
    token: str = click.prompt("Token", hide_input=True) if sys.stdin.isatty() else sys.stdin.read()
    if len(token.split()) != 1 or not token.isascii():
        raise Failure("Give one token, from the Connections page.", Exit.USAGE)
    return token.strip()


def _sign_in_by_browser(client: Client) -> None:
    device = client.oauth("device/code", scope="read write")
    link = f"{client.url}/identity/o/device?code={device['user_code']}"
    click.echo(f"Open {link}\nand check that it shows the code {device['user_code']}.")
    if sys.stdout.isatty():
        webbrowser.open(link)
    device_code = device["device_code"]
    while True:  # until the person answers, or the server lets the code expire
        time.sleep(device["interval"] + 0.1)
        try:
            tokens = client.oauth("token", grant_type=DEVICE_GRANT, device_code=device_code)
            return client.keep_tokens(tokens)
        except Refused as refusal:
            if refusal.code not in ("authorization_pending", "slow_down"):
                raise Refused(401, "The sign-in was cancelled, or took too long.") from None
