"""A company's network on loopback: its own certificate authority, and a proxy with a password."""

import base64
import select
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

HOST = "inside.test"  # only the proxy knows it


class Authority:
    """Signs one certificate, for `HOST` and for localhost."""

    def __init__(self, folder):
        self.file, self.certificate, self.key = (folder / name for name in ("ca", "crt", "key"))
        own, servers = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        signs = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
        names = x509.SubjectAlternativeName([x509.DNSName(HOST), x509.DNSName("localhost")])
        self.file.write_bytes(_signed("CA", own, own, x509.BasicConstraints(True, None), signs))
        self.certificate.write_bytes(_signed("Server", servers, own, names))
        form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
        self.key.write_bytes(servers.private_bytes(*form, serialization.NoEncryption()))
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain(self.certificate, self.key)


def _signed(name, key, signer, *extensions):
    subject, issuer = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (name, "CA"))
    now, day = datetime.now(UTC), timedelta(days=1)
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
    )
    for extension in (
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()),
        *extensions,
    ):
        builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints))
    return builder.sign(signer, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


class Tunnel(StreamRequestHandler):
    """Whatever host is asked for, it ends TLS itself, and passes on to that port of loopback."""

    def handle(self):
        head = list(iter(lambda: self.rfile.readline().decode().strip(), ""))
        target = head[0].split()[1]
        self.server.asked.append(target)
        if f"Proxy-Authorization: Basic {base64.b64encode(b'me:p@ss').decode()}" not in head:
            self.wfile.write(b"HTTP/1.1 407 Who\r\nProxy-Authenticate: Basic\r\n\r\n")
            return
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with (
            suppress(OSError),
            self.server.authority.context.wrap_socket(self.request, server_side=True) as client,
            socket.create_connection(("127.0.0.1", urlsplit(f"//{target}").port)) as server,
        ):
            other = {client: server, server: client}
            while ready := select.select(list(other), [], [], 20)[0]:
                if not (content := ready[0].recv(1 << 16)):
                    return
                other[ready[0]].sendall(
                    content.replace(f"Host: {HOST}".encode(), b"Host: localhost")
                )


@contextmanager
def company_proxy(folder):
    with ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.daemon_threads = True
        proxy.asked = []
        proxy.authority = Authority(folder)
        proxy.url = f"http://me:p%40ss@127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        yield proxy
        proxy.shutdown()


def inside(url):
    """The address at which the proxy offers a server of loopback."""
    return url.replace("http://127.0.0.1", f"https://{HOST}")
