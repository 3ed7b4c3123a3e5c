import codecs
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hark.common.errors import Unwritable
from hark.common.formats.agents_md import BEGIN, END, READ_LIMIT, with_block

BLOCK = re.compile(re.escape(BEGIN) + rb".*?" + re.escape(END) + rb"(\r\n|\n|\r)", re.DOTALL)
PIECES = [
    b"\n",
    b"\r\n",
    b"\r",
    b"```",
    b"---\n",
    b"a: b",
    b"<!-- other:begin -->",
    b"\xe9",
    b"# A",
]
DOCUMENTS = st.tuples(
    st.sampled_from([b"", codecs.BOM_UTF8]), st.lists(st.sampled_from(PIECES)).map(b"".join)
).map(b"".join)


@given(DOCUMENTS)
def test_no_byte_outside_the_block_changes_and_a_second_export_settles(document):
    once = with_block(document, "first\n")
    twice = with_block(once, "second\n")
    assert BLOCK.sub(b"", once) == BLOCK.sub(b"", twice)
    above, newline, below = BLOCK.split(once)
    assert document in (above + below.removeprefix(newline), above.removesuffix(newline) + below)
    assert twice.count(BEGIN) == 1
    assert b"first" not in twice
    assert with_block(twice, "second\n") == twice


def test_the_block_takes_the_files_line_endings_and_follows_its_front_matter():
    result = with_block(b"---\r\ntitle: x\r\n---\r\n\r\n# Rules\r\n", "a\nb\n")
    expected = b"---\ntitle: x\n---\n\n%s\n\na\nb\n%s\n\n# Rules\n" % (BEGIN, END)
    assert result == expected.replace(b"\n", b"\r\n")


def test_a_block_that_someone_moved_stays_there():
    assert with_block(b"# A\n%s\nold\n%s\nB" % (BEGIN, END), "new\n") == (
        b"# A\n%s\n\nnew\n%s\nB" % (BEGIN, END)
    )


def test_a_block_that_has_been_pushed_out_of_reach_moves_to_the_top():
    filler = b"words\n" * READ_LIMIT
    assert with_block(filler + b"%s\nold\n%s\n" % (BEGIN, END), "new\n") == (
        b"%s\n\nnew\n%s\n\n" % (BEGIN, END) + filler
    )


def test_markers_in_a_code_fence_are_an_example():
    example = b"```\n%s\nan example\n%s\n```\n" % (BEGIN, END)
    block = b"%s\n\nb\n%s\n\n" % (BEGIN, END)
    assert with_block(with_block(example, "a\n"), "b\n") == block + example


@pytest.mark.parametrize("markers", [[BEGIN], [END], [END, BEGIN], [BEGIN, END, BEGIN, END]])
def test_damaged_markers_are_refused(markers):
    with pytest.raises(Unwritable, match="markers are damaged"):
        with_block(b"\n".join(markers), "text\n")


def test_utf_16_is_refused():
    with pytest.raises(Unwritable, match="UTF-8"):
        with_block("# Rules".encode("utf-16"), "text\n")
