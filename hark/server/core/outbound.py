"""One HTTP request to an address that a user configured, once it has been vetted."""

import http.client
import ipaddress
import socket
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings

from hark.common import network

TIMEOUT_SECONDS = 20
LARGEST_REPLY = 30 * 1024 * 1024


class Unreachable(Exception):
    """A request failed. The message holds nothing of the address but its host."""


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


def request(
    url: str,
    headers: dict[str, str],
    body: bytes | None = None,
    *,
    is_trusted: bool,
    largest: int = LARGEST_REPLY,
) -> Reply:
    """GET, or POST a body. The caller decides whether a redirect may be followed."""
    method = "POST" if body else "GET"
    try:
        address = vetted_address(url, is_trusted=is_trusted)
        with network.exchange(
            method, url, body, headers, timeout=TIMEOUT_SECONDS, address=address
        ) as response:
            return Reply(response.status, response.headers, response.read(largest))
    except (OSError, ValueError) as error:
        reason = network.explain(error)
        raise Unreachable(f"{urlsplit(url).hostname} cannot be reached ({reason}).") from None


def may_be_private(host: str, *, is_trusted: bool) -> bool:
    """Return whether the administrator gave or allowed the host. Only then may it lack TLS."""
    return is_trusted or host in settings.HARK_PRIVATE_HOSTS


def vetted_address(url: str, *, is_trusted: bool) -> str:
    """Resolve the host once. Connect to what this returns, or the name could move meanwhile.

    A proxy resolves it again. A name that has moved by then still gets nowhere: a host that may not
    be private is spoken to over TLS, and no private one has its certificate.
    """
    host = urlsplit(url).hostname or ""
    is_allowed = may_be_private(host, is_trusted=is_trusted)
    try:
        is_proxied = bool(network.proxy_for(url))
    except network.BadSetting as error:
        raise Unreachable(f"{error}.") from None
    if is_proxied and is_allowed:
        return host
    try:
        answers = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        advice = " If only the proxy knows it, this Hark's administrator can allow it." * is_proxied
        raise Unreachable(f"The host {host} cannot be found.{advice}") from None
    # IPv4 first: a machine may resolve IPv6 and have no route there.
    addresses = sorted((str(answer[4][0]) for answer in answers), key=lambda ip: ":" in ip)
    if not (is_allowed or all(map(is_public, addresses))):
        raise Unreachable(
            f"{host} is on a private network. Only this Hark's administrator may link or allow it."
        )
    return addresses[0]


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):  # some ranges are an IPv4 address in disguise
        is_translated = ip in ipaddress.ip_network("64:ff9b::/96")
        inner = ipaddress.IPv4Address(ip.packed[-4:]) if is_translated else None
        ip = ip.ipv4_mapped or ip.sixtofour or inner or ip
    return ip.is_global and not ip.is_multicast
