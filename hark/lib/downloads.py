"""Serve a large file in constant memory. Under ASGI, Django reads a plain iterator whole."""

import tempfile
from collections.abc import AsyncIterator, Callable
from typing import IO

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header


def download(
    name: str, content_type: str, write: Callable[[IO[bytes]], None]
) -> StreamingHttpResponse:
    """All of it is written first, so that a slow client holds no database snapshot."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 (it outlives this call)
    write(file)

    async def chunks() -> AsyncIterator[bytes]:
        with file:
            file.seek(0)
            while chunk := file.read(1 << 18):
                yield chunk

    headers = {
        "Content-Length": str(file.tell()),
        "Content-Disposition": content_disposition_header(True, name) or "",
        "Cache-Control": "no-store",
    }
    return StreamingHttpResponse(chunks(), content_type=content_type, headers=headers)
