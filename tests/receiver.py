"""A web server that keeps what is posted to it, and serves one document."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.posts.append((self.headers, body))
        self.send_response(server.status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Retry-After", server.retry_after)
        self.end_headers()
        self.wfile.write(server.document.encode())

    do_GET = do_POST = answer  # noqa: N815

    def log_message(self, *arguments):
        pass


@contextmanager
def running_receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts = []
        server.status = 200
        server.retry_after = server.document = ""
        server.url = f"http://127.0.0.1:{server.server_port}/services/sesame"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
