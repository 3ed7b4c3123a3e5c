import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hark.common.formats import jsonc

WORDS = st.text('ab/*",{} \\é', max_size=6)
VALUES = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(WORDS, VALUES, min_size=1), VALUES, st.sampled_from([None, 2, "\t"]))
def test_an_addition_is_read_back_and_its_removal_restores_every_character(document, value, indent):
    text = json.dumps(document, indent=indent)
    added = jsonc.put(text, ["hooks", "Stop", 0], value)
    assert json.loads(added) == {**document, "hooks": {"Stop": [value]}}
    assert jsonc.remove(added, ["hooks", "Stop", 0]) == text


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff// top\r\n{\r\n\t"a": "// not a comment" // why\r\n\t/* end */\r\n}\r\n',
        '{\n  "a": [1, 2,], // why\n}\n',
        "{\n  // nothing yet\n}\n",
        '{"a": 1 /* why */ }',
        "{}",
    ],
)
def test_comments_and_trailing_commas_survive(text):
    added = jsonc.put(text, ["b", "c"], 1)
    assert jsonc.loads(added) == {**jsonc.loads(text), "b": {"c": 1}}
    assert jsonc.remove(added, ["b", "c"]) == text


@pytest.mark.parametrize("index", range(3))
def test_any_item_can_be_removed(index):
    rest = jsonc.remove("[0, // zero\n 1, 2]", [index])
    assert jsonc.loads(rest) == [number for number in range(3) if number != index]
    assert "// zero" in rest


@given(st.text('{}[]",:1a/*\n ', max_size=12))
def test_any_text_is_read_or_called_malformed(text):
    try:
        expected = json.loads(text)
    except ValueError:
        with pytest.raises(jsonc.Malformed):
            jsonc.loads(f"{text} }}\n]{{")
    else:
        assert jsonc.loads(text) == expected
