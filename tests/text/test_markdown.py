from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from hark.text.markdown import blockquote, inline, verbatim
from hark.text.plain import one_line

MARKUP = st.lists(
    st.sampled_from([*"#*_`[]()<>!&;\\|~=-+@1. \n\r\u2028ab", "<!--", "-->", "amp", "```"])
).map("".join)


def parse(text):
    return MarkdownIt().enable(["table", "strikethrough"]).parse(text)


@given(MARKUP.filter(str.strip))
def test_inline_text_renders_as_itself(text):
    opening, content, _ = parse(inline(text))
    assert opening.type == "paragraph_open"
    assert {child.type for child in content.children} == {"text"}
    assert "".join(child.content for child in content.children) == one_line(text)


@given(MARKUP)
def test_quoted_text_makes_nothing_but_quoted_paragraphs_or_code(text):
    kinds = {token.type.split("_")[0] for token in parse(f"{blockquote(text)}\n\n{verbatim(text)}")}
    assert kinds <= {"blockquote", "paragraph", "inline", "code"}


def test_text_cannot_make_an_agent_import_a_file():
    assert inline("see @~/.ssh/config, or ask a@example.com") == (
        r"see \@~/.ssh/config, or ask a@example.com"
    )
