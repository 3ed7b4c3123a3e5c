"""One HTTP request to an address that a user configured, once it has been vetted."""

import http.client
import ipaddress
import socket
import ssl
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings

TIMEOUT_SECONDS = 20
LARGEST_REPLY = 30 * 1024 * 1024


class Unreachable(Exception):
    """The message holds nothing of the address but its host."""


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


def request(
    url: str, headers: dict[str, str], body: bytes | None = None, *, is_trusted: bool
) -> Reply:
    """GET, or POST a body. The caller decides whether a redirect may be followed."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    port = parts.port or (443 if parts.scheme == "https" else 80)
    connection = http.client.HTTPConnection(host, port)
    try:
        address = vetted_host(host, port, is_trusted=is_trusted)
        connection.sock = socket.create_connection((address, port), TIMEOUT_SECONDS)
        if parts.scheme == "https":
            context = ssl.create_default_context()
            connection.sock = context.wrap_socket(connection.sock, server_hostname=host)
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        connection.request(
            "POST" if body else "GET", target, body, {"Host": parts.netloc, **headers}
        )
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read(LARGEST_REPLY))
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Unreachable(f"{host} cannot be reached ({type(error).__name__}).") from None
    finally:
        connection.close()


def may_be_private(host: str, *, is_trusted: bool) -> bool:
    """Whether the administrator gave or allowed the host. Only then may it lack TLS, too."""
    return is_trusted or host in settings.HARK_PRIVATE_HOSTS


def vetted_host(host: str, port: int, *, is_trusted: bool) -> str:
    try:
        answers = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise Unreachable(f"The host {host} cannot be found.") from None
    # IPv4 first: a machine may resolve IPv6 and have no route there.
    addresses = sorted((str(answer[4][0]) for answer in answers), key=lambda each: ":" in each)
    if not (may_be_private(host, is_trusted=is_trusted) or all(map(is_public, addresses))):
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
