"""Nothing in an address or a header can add a line to a request."""

import pytest

from hark.common.network import exchange


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("/a b", "x"),
        ("/a\x00", "x"),
        ("/é", "x"),
        ("/", "x\r\nHost: y"),
        ("/", "x\n"),
        ("/", "\x85"),
    ],
)
def test_what_http_cannot_carry_is_not_sent(receiver, path, value):
    url = receiver.url.rstrip("/") + path
    with pytest.raises(ValueError, match="cannot carry"):
        exchange("POST", url, b"{}", {"X-Test": value}, timeout=5).__enter__()
    assert receiver.posts == []
