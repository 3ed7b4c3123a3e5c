import pytest
from hypothesis import given
from hypothesis import strategies as st

from hark.common.text.sentences import sentences, shorten

WORDS = st.lists(st.sampled_from(["Use", "it.", "v1.2", "e.g.", "queues,", "Done!", "a/b.py"]))


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("Use a queue, e.g. Redis. Never poll.", 2),
        ("Pin Node.js to v20.1 in app.py", 1),
        ('Say "stop." Then wait.', 2),
        ("使用队列。不要轮询。", 2),
    ],
)
def test_where_a_sentence_ends(line, count):
    assert len(sentences(line)) == count


def test_whole_sentences_are_kept_and_a_long_first_one_is_marked_as_cut():
    assert shorten("Use cents. Never use floats for money.", 30) == "Use cents."
    assert shorten("Never use floats for any money", 20) == "Never use floats…"


@given(WORDS, st.integers(10, 60))
def test_nothing_is_cut_in_a_word(words, limit):
    short = shorten(" ".join(words), limit)
    kept = short.removesuffix("…").split()
    assert len(short) <= limit
    assert [each.rstrip(",") for each in kept] == [each.rstrip(",") for each in words[: len(kept)]]
