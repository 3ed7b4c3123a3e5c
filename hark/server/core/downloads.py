"""Send a large file while it is being written, in constant memory."""

import asyncio
import io
import tempfile
import threading
from collections.abc import AsyncIterator, Callable
from contextvars import copy_context
from typing import IO, Any

from django.db import connections
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

CHUNK = 1 << 16
POLL_SECONDS = 0.02


def download(
    name: str, content_type: str, write: Callable[[IO[bytes]], None]
) -> StreamingHttpResponse:
    """Stream what `write` writes. An error after the first chunk cuts the connection."""
    spool = _Spool()
    threading.Thread(target=copy_context().run, args=[spool.fill, write], daemon=True).start()
    spool.has_begun.wait()
    if spool.error:
        spool.file.close()
        raise spool.error
    headers = {
        "Content-Disposition": content_disposition_header(True, name) or "",
        "Cache-Control": "no-store",
        "X-Accel-Buffering": "no",  # or nginx would wait for the end
    }
    return StreamingHttpResponse(spool.chunks(), content_type=content_type, headers=headers)


class _Spool(io.RawIOBase):
    """A file between writer and client, so that a slow client holds no database snapshot."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115 (it outlives the request's view)
        self.has_begun = threading.Event()
        self.error: Exception | None = None
        self._is_whole = False
        self._size = 0
        self._lock = threading.Lock()

    def fill(self, write: Callable[[IO[bytes]], None]) -> None:
        buffered = io.BufferedWriter(self, CHUNK)
        try:
            write(buffered)
            buffered.flush()
            self._is_whole = True
        except Exception as error:  # also once the client has left, and the file is closed
            self.error = error
        finally:
            self.close()
            connections.close_all()
            self.has_begun.set()

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        with self._lock:
            self.file.seek(self._size)
            self._size += self.file.write(content)
        self.has_begun.set()
        return len(content)

    async def chunks(self) -> AsyncIterator[bytes]:
        """Yield the file as it grows. Under ASGI, Django would read a plain iterator whole."""
        sent = 0
        with self.file:
            while not (self._is_whole and sent == self._size):
                if self.error:
                    raise self.error
                with self._lock:
                    self.file.seek(sent)
                    chunk = self.file.read(CHUNK * 16)
                sent += len(chunk)
                if chunk:
                    yield chunk
                await asyncio.sleep(0 if self._is_whole else POLL_SECONDS)
