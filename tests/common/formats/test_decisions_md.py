from hypothesis import given
from hypothesis import strategies as st

from hark.common.formats.decisions_md import Rule, read_rules
from hark.common.text.markdown import blockquote, glob, inline
from hark.common.text.plain import one_line

TEXT = st.lists(st.sampled_from([*"#*_`[]<>&;\\-1. /\naé", "lt", "Why:", "### D-9 "])).map("".join)


@given(TEXT.filter(str.strip))
def test_what_the_export_escapes_is_read_back(text):
    document = (
        f"## Decisions\n### D-1 {inline(text)}\n- Scope: {glob(one_line(text))}\n"
        f"- Rejected: {inline(text)}\n{blockquote(text)}\nWhy:\n{blockquote(text)}\n## Other\n> no"
    )
    plain = one_line(text)
    [rule] = read_rules(document)
    assert one_line(rule.body) == plain
    assert rule == Rule("D-1", plain, plain, [plain], [plain], body=rule.body, kind="decision")
