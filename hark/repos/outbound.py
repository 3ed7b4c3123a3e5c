"""One HTTP request to an address that a user configured, once it has been vetted."""

import http.client
import socket
import ssl
from typing import NamedTuple
from urllib.parse import urlsplit

from hark.errors import Invalid
from hark.repos.locations import vetted_host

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
    host, port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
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
    except Invalid as refusal:
        raise Unreachable(str(refusal)) from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Unreachable(f"{host} cannot be reached ({type(error).__name__}).") from None
    finally:
        connection.close()
