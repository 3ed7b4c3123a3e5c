"""Read a decision in one sentence: "In the context of…, facing…, we decided for…"."""

import re
from typing import NamedTuple

from hark.common.formats.documents.markup.inline import fold

_MAX_CHARACTERS = 10_000
_PART = re.compile(
    r"""\b(?: (in\ the\ context\ of) | (facing)
    | (we\ (?:have\ )?(?:decided|chose)(?:\ (?:for|on|to))?)
    | ((?:and\ )?(?:neglected|neglecting|discarded|rejected|(?:decided\ )?against)|and\ not)
    | (to\ achieve) | (accepting) )\b""",
    re.VERBOSE,
)


class YStatement(NamedTuple):
    """The parts of the sentence. All but `neglected` include the words that open them."""

    context: str
    facing: str
    choice: str
    neglected: str
    aim: str
    downside: str

    @property
    def directive(self) -> str:
        return f"{self.context}, {self.choice}."

    @property
    def reason(self) -> str:
        text = ", ".join(filter(None, [self.aim, self.facing, self.downside]))
        return f"{text[:1].upper()}{text[1:]}." if text else ""

    @property
    def alternatives(self) -> list[str]:
        options = re.split(r"[,;] (?:and |or )?(?![^()]*\))| and (?![^()]*\))| - ", self.neglected)
        return [name for option in options if (name := option.strip("- "))]


def y_statement(text: str) -> YStatement | None:
    start = fold(text[:_MAX_CHARACTERS]).find("in the context of")
    if start < 0 or text[:start].rstrip("*_> ")[-1:] not in ("", "\n", ":"):
        return None
    text = re.split(r"(?<=[.])\s*\n\s*\n|\n#", text[start:_MAX_CHARACTERS], maxsplit=1)[0]
    text = " ".join(re.sub(r"(?m)\*\*|__|^>", "", text).split())
    openers: list[re.Match[str]] = []
    for match in _PART.finditer(fold(text)):
        if not openers or (match.lastindex or 0) > (openers[-1].lastindex or 0):
            openers.append(match)
    parts = [""] * len(YStatement._fields)
    for match, end in zip(openers, [*(later.start() for later in openers[1:]), None], strict=True):
        index = (match.lastindex or 1) - 1
        begin = match.end() if YStatement._fields[index] == "neglected" else match.start()
        parts[index] = text[begin:end].strip(",.:; ")
    statement = YStatement(*parts)
    is_one_sentence = ". " not in statement.context
    return (
        statement
        if statement.choice and (statement.facing or statement.aim) and is_one_sentence
        else None
    )
