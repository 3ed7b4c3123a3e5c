"""One HTTP exchange, by way of a company's proxy and trusting its certificate authority."""

import os
import socket
from binascii import b2a_base64
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, unquote, urlsplit

from hark.common.names import AUTHORITY_VARIABLES, LOOPBACK

if TYPE_CHECKING:
    from http.client import HTTPResponse


class BadSetting(OSError):
    """The message names a variable of the environment, and not its value."""


@contextmanager
def exchange(
    method: str,
    url: str,
    body: bytes | None,
    headers: dict[str, str],
    *,
    timeout: float,
    address: str = "",
) -> Iterator["HTTPResponse"]:
    """Send a request to `address`, if the host's is known. A proxy is given the name instead.

    Any failure is an `OSError`, or a `ValueError` for what HTTP cannot carry.
    """
    parts = urlsplit(url)
    is_secure = parts.scheme == "https"
    host = parts.hostname or ""
    port = parts.port or (443 if is_secure else 80)
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    proxy = proxy_for(url)
    if proxy and not is_secure:
        target = f"http://{parts.netloc}{target}"
        headers = headers | _credentials(proxy)
    netloc = parts.netloc if parts.netloc.isascii() else parts.netloc.encode("idna").decode()
    request = _request(method, target, {"Host": netloc, **headers}, body)
    with ExitStack() as stack:
        if proxy:
            connection = _through(proxy, (host, port) if is_secure else None, timeout)
        else:
            connection = socket.create_connection((address or host, port), timeout)
        stack.enter_context(connection)
        if is_secure:
            connection = stack.enter_context(_secured(connection, host))
        connection.sendall(request)
        # This takes about as long to import as the server takes to answer, so do both at once.
        from http.client import HTTPException, HTTPResponse

        try:
            response = stack.enter_context(HTTPResponse(connection, method=method))
            response.begin()
            yield response
        except HTTPException as error:
            raise OSError(None, type(error).__name__) from error


def _request(method: str, target: str, headers: dict[str, str], body: bytes | None) -> bytes:
    if body is not None or method != "GET":
        headers = headers | {"Content-Length": str(len(body or b""))}
    headers = headers | {"Accept-Encoding": "identity", "Connection": "close"}
    lines = [f"{method} {target} HTTP/1.1", *(f"{name}: {headers[name]}" for name in headers)]
    if " " in target or not all(line.isascii() and line.isprintable() for line in lines):
        raise ValueError("The address or a header holds a character that HTTP cannot carry.")
    return "\r\n".join([*lines, "", ""]).encode() + (body or b"")


def _through(proxy: SplitResult, tunnel: tuple[str, int] | None, timeout: float) -> socket.socket:
    from http.client import HTTPConnection, HTTPException

    connection = HTTPConnection(proxy.hostname or "", proxy.port or 80, timeout=timeout)
    if tunnel:
        connection.set_tunnel(*tunnel, {"Host": "{}:{}".format(*tunnel), **_credentials(proxy)})
    try:
        connection.connect()
    except HTTPException as error:
        connection.close()
        raise OSError(None, type(error).__name__) from error
    return connection.sock


def proxy_for(url: str) -> SplitResult | None:
    parts = urlsplit(url)
    if parts.hostname in LOOPBACK:  # to a proxy, that is another machine
        return None
    if not any(name.lower().endswith("_proxy") for name in os.environ):
        return None
    from urllib.request import getproxies, proxy_bypass  # slow to import

    proxies = getproxies()
    given = proxies.get(parts.scheme, "").strip()
    if not given or proxy_bypass(parts.netloc):
        return None
    if _is_in_a_listed_network(parts.hostname, proxies.get("no", "")):
        return None
    with suppress(ValueError):
        proxy = urlsplit(given if "://" in given else f"http://{given}")
        if proxy.scheme == "http" and proxy.hostname and proxy.port != 0:
            return proxy
    raise BadSetting(f"{parts.scheme.upper()}_PROXY must look like http://proxy.example.com:3128")


def authorities() -> list[str]:
    """Return the files of certificates to trust beside the system's."""
    paths = dict.fromkeys(os.environ.get(name, "") for name in AUTHORITY_VARIABLES)
    return list(filter(os.path.isfile, paths))


def explain(error: Exception) -> str:
    """Return why an exchange failed, in words that hold nothing of its address."""
    if refusal := getattr(error, "verify_message", ""):
        cause = f"its certificate is refused: {refusal.rstrip('.')}"
        return f"{cause}; SSL_CERT_FILE can name a company's own authority"
    if str(error).startswith("Tunnel connection failed"):
        return f"the proxy answers with the status {str(error).split()[3]}"
    if isinstance(error, BadSetting):
        return str(error)
    return getattr(error, "strerror", None) or type(error).__name__


def _secured(connection: socket.socket, host: str) -> socket.socket:
    import ssl

    context = ssl.create_default_context()
    for path in authorities():
        try:
            context.load_verify_locations(path)
        except OSError:
            raise BadSetting(f"{path} holds no certificate that can be read") from None
    return context.wrap_socket(connection, server_hostname=host)


def _credentials(proxy: SplitResult) -> dict[str, str]:
    if proxy.username is None:
        return {}
    pair = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}".encode()
    return {"Proxy-Authorization": f"Basic {b2a_base64(pair, newline=False).decode()}"}


def _is_in_a_listed_network(host: str | None, no_proxy: str) -> bool:
    """Return whether NO_PROXY lists the host's network, such as 10.0.0.0/8. urllib cannot tell."""
    import ipaddress

    for entry in no_proxy.split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(host or "") in ipaddress.ip_network(entry.strip(), False):
                return True
    return False
