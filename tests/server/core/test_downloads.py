import asyncio
import threading

import pytest

from hark.server.core.downloads import CHUNK, download


def test_the_start_is_sent_before_the_end_is_written_and_a_late_error_cuts_it():
    has_arrived = threading.Event()
    received = []

    def write(file):
        file.write(b"x" * CHUNK * 2)
        assert has_arrived.wait(30)
        raise OSError("late")

    async def read(response):
        async for chunk in response.streaming_content:
            received.append(chunk)
            has_arrived.set()

    with pytest.raises(OSError, match="late"):
        asyncio.run(read(download("a", "text/plain", write)))
    assert b"".join(received) == b"x" * CHUNK * 2


def test_an_early_error_is_an_ordinary_one():
    with pytest.raises(ZeroDivisionError):
        download("a", "text/plain", lambda file: file.write(b"x") / 0)
