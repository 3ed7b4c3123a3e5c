"""What keeps awkward text cheap gives the right answer. `make bench-growth` has the times."""

import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from hark.common.text import globs
from hark.common.text.plain import normal_form
from hark.server.records.fields import Content
from hark.server.web import diff, markdown

MARKS = "\u0316\u0301\u0344\u0f73\uff9e\u3099"
PARTS = st.sampled_from(["a", "b", "ab", "a.py", "*", "**", "*.py", "a?", "{a,b}", ".", "[a]"])
PATHS = st.lists(PARTS, min_size=1, max_size=4).map("/".join)


@given(st.lists(st.text(MARKS, min_size=30, max_size=90) | st.text("aé\u304b …")).map("".join))
def test_normal_forms_are_unicodes(text):
    for form in ("NFC", "NFKC", "NFKD"):
        assert normal_form(form, text) == unicodedata.normalize(form, text)


@given(st.lists(st.lists(PATHS, max_size=2), max_size=12), st.lists(PATHS, min_size=10))
def test_an_index_of_paths_agrees_with_trying_each(scopes, paths):
    for scope in scopes:
        covered = {path for path in paths if any(globs.covers(each, path) for each in scope)}
        assert globs.Paths(paths).covered_by(scope) == covered
    assert globs.overlapping(scopes, paths) == [globs.overlap(each, paths) for each in scopes]


@given(st.text("ab |\n"), st.text("ab |\n"))
def test_a_diff_holds_both_texts(old, new):
    pieces = diff.changes(Content(body=old), Content(body=new)).get("Details", [("same", old)])
    assert "".join(text for change, text in pieces if change != "added") == old
    assert "".join(text for change, text in pieces if change != "removed") == new


def test_one_word_in_a_long_text_is_shown_as_one_word():
    long = "word " * 20_000
    pieces = diff.changes(Content(body=f"{long}yes {long}"), Content(body=f"{long}no {long}"))
    assert [each for each in pieces["Details"] if each.change != "same"] == [
        ("removed", "yes"),
        ("added", "no"),
    ]


def test_a_sparse_table_is_shown_as_typed_and_a_full_one_as_a_table():
    sparse = "|a" * 256 + "\n" + "|-" * 256 + "\n" + "|b\n" * 255
    assert len(markdown.rendered(sparse)) < 2 * len(sparse)
    full = "|a" * 10 + "\n" + "|-" * 10 + "\n" + ("|yes" * 10 + "\n") * 40
    assert markdown.rendered(full).count("<td>") == 400
