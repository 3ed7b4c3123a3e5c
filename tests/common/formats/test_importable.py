import pytest

from hark.common.formats.importable import read_file
from hark.common.limits import DOCUMENT_BYTES


def test_a_file_that_is_too_large_is_skipped():
    assert read_file("a.md", b"a" * (DOCUMENT_BYTES + 1)) == ([], ["it is over the limit of 2 MiB"])


@pytest.mark.parametrize("path", ["a.json", "a.jsonl"])
def test_a_deeply_nested_record_is_skipped_at_any_depth(path):
    def read(depth):
        nested = "[" * depth + "]" * depth
        return read_file(path, f'{{"id": "a", "body": "b", "extra": {nested}}}'.encode())

    assert read(20)[0]
    assert read(200) == ([], ["entry 1: it is nested over 100 levels deep"])
    for depth in range(800, 1001):  # around the depth at which Python gives up
        records, reasons = read(depth)
        assert (len(records), len(reasons)) == (0, 1)
