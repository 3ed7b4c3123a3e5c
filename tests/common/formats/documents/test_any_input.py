from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hark.common import limits
from hark.common.formats.documents.links import successors
from hark.common.formats.documents.parsed import ParsedRecord, Skipped
from hark.common.formats.documents.reader import read_document
from hark.common.limits import DOCUMENT_BYTES

PATHS = ["adr/1-a.md", "adr/1.rst", "adr/1.adoc", "a/AGENTS.md", "a.mdc", "SKILL.md", "MEMORY.md"]
PIECES = [
    *(
        "\n",
        "\n\n",
        " ",
        "    ",
        "# ",
        "## ",
        "== ",
        "---\n",
        "===\n",
        "```",
        "- ",
        "|",
        ": ",
        "::",
    ),
    *("*", "**", "_", "`", "~~", "[", "](", ")", "<!--", "-->", "\\", "&#0;", "&#xD800;", "İ"),
    *("Status", "Date", "Decision", "Options", "Alternatives", "Title", "globs", "type: user"),
    *("accepted", "not ", "superseded by ", "Supersedes ", "ADR-1", "01/02/2024", "Option 1"),
    *("\n## Status\n", "\n## Decision\n", "\n## Options\n", "\n<!-- hark:begin -->\n", "a.md"),
]
documents = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=60).map("".join)


def check(path, data):
    with suppress(Skipped):
        found = read_document(path, data)
        assert found
        assert len({one.anchor for one in found}) == len(found)
        for one in found:
            assert one.title.strip()
            assert one.body.strip()
            limits.check_text("original", one.original, DOCUMENT_BYTES)
            limits.check_text("title", one.title, limits.TITLE)
            limits.check_list("texts", [one.body, one.rationale, one.superseded_by])
            limits.check_list("scope", one.scope_paths, limits.PATH)
            for values in (one.rejected_alternatives, one.keywords, one.supersedes):
                limits.check_list("list", values)


@given(st.sampled_from(PATHS), documents)
def test_any_text_is_read_or_skipped(path, text):
    check(path, text.encode())


@given(st.sampled_from(PATHS) | st.text(), st.binary())
def test_any_bytes_are_read_or_skipped(path, data):
    check(path, data)


@given(st.lists(st.tuples(st.sampled_from(PATHS) | documents, documents), max_size=4))
def test_any_reference_resolves_or_is_left_out(records):
    fields = {"form": "decision", "kind": "decision", "original": "", "title": ""}
    links = successors(
        [ParsedRecord(path=path, superseded_by=to, **fields) for path, to in records]
    )
    assert all(old != new for old, new in links.items())


@pytest.mark.many_cases
@pytest.mark.parametrize("piece", ["a", "[", "*", "|", "<!--", "`", " ", "# a\n", "\u0301\u0316"])
def test_a_hostile_file_is_read_to_its_end(piece):
    start = b"# Queue\n\n## Status\n\n"
    filler = piece.encode() * ((DOCUMENT_BYTES - len(start)) // len(piece.encode()))
    check("adr/1-a.md", start + filler)
