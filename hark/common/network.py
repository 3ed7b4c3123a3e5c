"""One HTTP exchange, by way of a company's proxy and trusting its certificate authority."""

import http.client
import os
import ssl
from binascii import b2a_base64
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from urllib.parse import SplitResult, unquote, urlsplit

from hark.common.names import AUTHORITY_VARIABLES, LOOPBACK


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
) -> Iterator[http.client.HTTPResponse]:
    """Send a request to `address`, if the host's is known. A proxy is given the name instead."""
    parts = urlsplit(url)
    is_secure = parts.scheme == "https"
    host = parts.hostname or ""
    port = parts.port or (443 if is_secure else 80)
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    proxy = proxy_for(url)
    first_hop = (proxy.hostname or "", proxy.port or 80) if proxy else (address or host, port)
    with closing(http.client.HTTPConnection(*first_hop, timeout=timeout)) as connection:
        if proxy and is_secure:
            connection.set_tunnel(host, port, {"Host": f"{host}:{port}", **_credentials(proxy)})
        elif proxy:
            target = f"http://{parts.netloc}{target}"
            headers = headers | _credentials(proxy)
        connection.connect()
        if is_secure:
            connection.sock = _tls().wrap_socket(connection.sock, server_hostname=host)
        connection.request(method, target, body, {"Host": parts.netloc, **headers})
        yield connection.getresponse()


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
    if isinstance(error, ssl.SSLCertVerificationError):
        cause = f"its certificate is refused: {error.verify_message.rstrip('.')}"
        return f"{cause}; SSL_CERT_FILE can name a company's own authority"
    if str(error).startswith("Tunnel connection failed"):
        return f"the proxy answers with the status {str(error).split()[3]}"
    if isinstance(error, BadSetting):
        return str(error)
    return getattr(error, "strerror", None) or type(error).__name__


def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    for path in authorities():
        try:
            context.load_verify_locations(path)
        except OSError:
            raise BadSetting(f"{path} holds no certificate that can be read") from None
    return context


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
