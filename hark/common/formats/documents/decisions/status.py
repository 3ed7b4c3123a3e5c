"""Read a decision's status. What it declares wins over prose; in doubt, it is "unknown"."""

import re
from collections import defaultdict
from collections.abc import Iterator

from hark.common.formats.documents import languages
from hark.common.formats.documents.decisions import status_words
from hark.common.formats.documents.decisions.status_words import ENDED, PRECEDENCE, Certainty
from hark.common.formats.documents.languages import PARTLY
from hark.common.formats.documents.markup.inline import (
    STRUCK,
    fold,
    plain,
    unbulleted,
    without_links,
)
from hark.common.formats.documents.parsed import SourceStatus

_SUPERSEDED_BY = re.compile(rf"\b{languages.SUPERSEDED_BY}\b")
_SUPERSEDES = re.compile(
    rf"\b{languages.SUPERSEDES}[*_:]*+ (?!{languages.MAKES_IT_PASSIVE}\b)(?=[^\n]{{0,40}}?[\d\[`<])"
)
_PARTIAL = re.compile(rf"\b(?:{PARTLY}|partial|parts? of|portions?|sections?)\b")
_PARTLY_ENDED = re.compile(rf"{PARTLY} {languages.SUPERSEDED}|ded {PARTLY}")
_RECORD = re.compile(r"\[[^\[\]]++\]\([^()]++\)|\bADR[- ]?\d++")
_BETWEEN_RECORDS = re.compile(rf"(?:,| {languages.AND}) (?=[\[`:\"']|xref:|ADR|\d)")
_WRAPPED = re.compile(rf"(?i)\b({languages.NEVER_ENDS_A_LINE})(:?) *+\n[\s>]*+")
_RUNS_ON = re.compile(r"(?m)^([^\n|#]{40,}+)(?<=[\w,])\n[ >]*+(?=[a-z])(?![\w ]{1,20}+:)")
_UNTICKED = re.compile(r"(?:\[ \]|☐)[^\n\[☐☑☒]*+")
_EMPTY = re.compile(
    rf"[\W_]*+(?:$|{languages.EMPTY_VALUE}(?![\w-]))"
    r"|.*(?:\b(?:x{3,}|n{3,}|y{3,})\b|\bif (?:any|applicable))|[\[{<][^\d(]*+$"
)


class StatusReader:
    def __init__(self) -> None:
        self._statuses: dict[Certainty, set[SourceStatus]] = defaultdict(set)
        self._is_partly_superseded = False
        self.is_in_doubt = False
        self.is_unfilled = False  # the template's list of choices is still there
        self.superseded_by = ""
        self.supersedes: list[str] = []

    @property
    def is_given(self) -> bool:
        return bool(self._statuses["stated"] or self._statuses["implied"])

    @property
    def status(self) -> SourceStatus:
        if not self.is_given:
            return "unknown"
        status = min(self._statuses["stated"] or self._statuses["implied"], key=PRECEDENCE.index)
        is_in_doubt = self.is_in_doubt or self._statuses["mentioned"] & {"superseded", "rejected"}
        return "unknown" if status == "accepted" and is_in_doubt else status

    @property
    def warnings(self) -> list[str]:
        if self.status == "unknown" and (self.is_given or self.is_in_doubt or self.is_unfilled):
            why = "it says accepted, and speaks of its end too"
            if self.is_unfilled:
                why = "the template's choices are still there"
            elif self.is_in_doubt:
                why = "it is struck out"
            return [f"its status is unclear: {why}"]
        is_in_part = self._is_partly_superseded and self.status not in ENDED
        return ["it is partly superseded"] if is_in_part else []

    def read_status(self, value: str) -> None:
        """Read a status field or section."""
        text = _UNTICKED.sub("", STRUCK.sub("", value))
        if status_words.is_list_of_choices(text):
            marked = re.findall(r"\*\*([^*]++)\*\*", text)
            self.is_unfilled = len(marked) != 1
            text = "" if self.is_unfilled else marked[0]
        if re.match(r"superseded by(?: adr|$)", fold(plain(text))):  # even if it names none
            self._statuses["implied"].add("superseded")
        sentences = list(_sentences(text))
        declared = list(filter(status_words.declares, sentences))
        for line in sentences:
            if _PARTLY_ENDED.search(fold(plain(line))):
                self._is_partly_superseded = True
                self._statuses["implied"].add("accepted")  # the rest of it stands
            rest = self._read_relations_in(line, is_declared=bool(declared))
            if declared and line not in declared:
                continue
            for status, certainty in status_words.statuses(rest):
                self._statuses[certainty].add(status)
                if (status, certainty) == ("superseded", "stated") and (to := _RECORD.search(rest)):
                    self.superseded_by = self.superseded_by or to[0]
        self.is_in_doubt |= bool(STRUCK.search(value)) and not any(status_words.statuses(text))

    def read_notice(self, text: str) -> None:
        """Read prose, in which only a sentence about the record's own end counts."""
        self.read_relations(text)
        for sentence in _sentences(text):
            if _is_verdict(sentence):
                statuses = status_words.statuses(sentence)
                self._statuses["stated"] |= {
                    status for status, how in statuses if how == "stated"
                } & ENDED

    def read_relations(self, text: str) -> None:
        """Read the sentences that begin with "Superseded by" or "Supersedes"."""
        for sentence in _sentences(text):
            folded = fold(sentence)
            start = status_words.lead_length(folded)
            if _SUPERSEDED_BY.match(folded, start) or _SUPERSEDES.match(folded, start):
                self._read_relations_in(sentence)
            elif _PARTLY_ENDED.match(folded, start):
                self._is_partly_superseded = True

    def read_successor(self, value: str) -> None:
        """Read a "Superseded by" field."""
        text = STRUCK.sub("", value)
        if re.search(rf"^\W*+{PARTLY}|\({PARTLY}\)|\d,? {PARTLY}\W*+$", fold(plain(text))):
            self._is_partly_superseded = True
        elif _is_filled(text):
            self._statuses["stated"].add("superseded")
            self.superseded_by = self.superseded_by or _reference(text)

    def read_predecessors(self, value: str) -> None:
        """Read a "Supersedes" field."""
        for line in STRUCK.sub("", value).split("\n"):
            if _is_filled(line) and not _PARTIAL.search(fold(without_links(line))):
                self.supersedes += map(_reference, _BETWEEN_RECORDS.split(line))

    def _read_relations_in(self, line: str, *, is_declared: bool = False) -> str:
        """Take note of the records that the line names, and return what else it says."""
        for pattern in (_SUPERSEDED_BY, _SUPERSEDES):
            if not (match := pattern.search(fold(line))):
                continue
            names = line[match.end() :]
            line = line[: match.start()]
            if status_words.is_partial(fold(line), match[0].partition(" ")[2]):
                self._is_partly_superseded |= pattern is _SUPERSEDED_BY
            elif status_words.denies_or_defers(fold(line)):
                pass
            elif pattern is _SUPERSEDES:
                self.read_predecessors(names)
            elif is_declared and not status_words.is_of_the_record(fold(line)):
                self._is_partly_superseded = True
            else:
                self.read_successor(names)
            line += "; " + "".join(re.split(r"[;,.] ", without_links(names), maxsplit=1)[1:])
        return line


def _sentences(text: str) -> Iterator[str]:
    unwrapped = _RUNS_ON.sub(r"\1 ", _WRAPPED.sub(r"\1\2 ", STRUCK.sub("", text)))
    for line in unwrapped.split("\n"):
        if line.strip():
            yield from re.split(r"(?<=[a-z*)][.!])\s", unbulleted(line), maxsplit=10)


def _is_verdict(sentence: str) -> bool:
    """Tell a verdict from the end of a wrapped line, or a field such as "Deprecated: no"."""
    if sentence[:1].islower() or not status_words.is_verdict(sentence):
        return False
    field = re.search(r"\w[*\s]*+[:|](.*)", sentence)
    return (not field or _is_filled(field[1])) and not _SUPERSEDED_BY.search(fold(sentence))


def _is_filled(text: str) -> bool:
    return not _EMPTY.match(fold(plain(without_links(text, placeholder="a link"))))


def _reference(text: str) -> str:
    first_line = unbulleted(text.lstrip("*_: \n")).partition("\n")[0]
    return " ".join(first_line.split()).strip("|.* ")[:1000]
