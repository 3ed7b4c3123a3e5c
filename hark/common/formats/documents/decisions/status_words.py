"""Tell what the status words in a sentence say of a decision."""

import re
from collections.abc import Iterator
from typing import Literal

from hark.common.formats.documents import languages
from hark.common.formats.documents.markup.inline import fold, plain, without_links, words
from hark.common.formats.documents.parsed import SourceStatus

# "stated" is said of the record; "implied" yields to any stated status; "mentioned" may be
# said of something else.
Certainty = Literal["stated", "implied", "mentioned"]

PRECEDENCE = list(languages.STATUSES)
ENDED = frozenset(["superseded", "rejected", "deprecated"])

_GROUP_PER_STATUS = "|".join(f"({pattern})" for pattern in languages.STATUSES.values())
_WORD = re.compile(rf"\b(?:{_GROUP_PER_STATUS})\b")
_LEAD = re.compile(rf"(?>(?:[\W\d_]++|{languages.LEADS_UP_TO_STATUS}\b)*)")
_CLAUSE_END = re.compile(
    rf"[;,(|→:—]|\.(?:\s|$)|\s[-\u2013/]\s|[-=]>|\b(?:{languages.AND}|{languages.BUT_OR_THEN})\b"
)
_OF_ANOTHER_RECORD = re.compile(
    r"\b(?:amend(?:s|ed by)|extends|relate[sd] to|see also|depends on|which)\b[^;.]*+"
)
_HAS_A_SUBJECT = re.compile(r"\b(?:was|were|is|are|been)\W*+$")
_NEGATION = re.compile(rf"\b{languages.NEGATION}\b|n't")
_NOT_YET = re.compile(rf"\b{languages.NOT_YET}\b")
_NO_LONGER = re.compile(rf"\b{languages.NO_LONGER}\b")
_ALSO_ADJECTIVES = words("rejected deprecated obsolete outdated expired archived dropped denied")
_PROGRESS = re.compile(languages.PROGRESS)
_BY_A_PERSON = re.compile(languages.BY_A_PERSON)
_DENIED_OR_DEFERRED = re.compile(rf"\b{languages.DENIES_OR_DEFERS}(?>(?: yet| been)*)\W*+$")
_PARTLY_BEFORE = re.compile(rf"\b{languages.PARTLY}\W*+$")
_PARTLY_AFTER = re.compile(rf"\W*+{languages.PARTLY}(?:\W*+$|\)| {languages.BY_A_RECORD}\b)")
_AFTER_VERDICT = re.compile(rf"$|\s*+[^\w\s]| (?:{languages.FOLLOWS_STATUS}|\d+)\b")


def statuses(line: str) -> Iterator[tuple[SourceStatus, Certainty]]:
    text = plain(without_links(line))
    text = fold(text if re.search(r"\w", text) else plain(line)).replace("_", " ")
    is_of_another = False  # in "a cache was proposed and rejected", both are said of the cache
    for clause in _CLAUSE_END.split(_OF_ANOTHER_RECORD.sub("", text)):
        for word in _WORD.finditer(clause):
            status = PRECEDENCE[(word.lastindex or 1) - 1]
            before = clause[: word.start()][-80:]
            after = clause[word.end() :][:80]
            is_leading = lead_length(before) == len(before) or (len(before) < 16 and clause == text)
            is_leading &= not is_of_another
            is_of_another |= not is_leading and bool(_HAS_A_SUBJECT.search(before))
            if status != "accepted":
                if denies_or_defers(before) or (status in ENDED and is_partial(before, after)):
                    continue
                if is_leading:
                    yield status, "stated"
                elif status != "rejected" or not is_of_another:
                    yield status, "mentioned"
            elif _NEGATION.search(before):
                if not _PROGRESS.match(word[0]):
                    yield _negated(before + after), "stated" if is_leading else "mentioned"
            elif is_leading and _NOT_YET.search(before + after):
                yield "proposed", "stated"
            elif is_leading:
                is_aside = _PROGRESS.match(word[0]) or _BY_A_PERSON.fullmatch(after.strip())
                yield status, "implied" if is_aside else "stated"


def _negated(context: str) -> SourceStatus:
    if _NO_LONGER.search(context):
        return "deprecated"
    return "proposed" if _NOT_YET.search(context) else "rejected"


def denies_or_defers(before: str) -> bool:
    """Return whether the text ends in words such as "not" or "to be"."""
    return bool(_DENIED_OR_DEFERRED.search(before[-40:]))


def is_partial(before: str, after: str) -> bool:
    return bool(_PARTLY_BEFORE.search(before[-40:]) or _PARTLY_AFTER.match(after[:40]))


def lead_length(folded: str) -> int:
    """Return the length of the words that only lead up to a status, as "This decision was" does."""
    return match.end() if (match := _LEAD.match(folded)) else 0


def is_of_the_record(before: str) -> bool:
    """Return whether what follows these words is said of the record, and of no other thing."""
    clause = _WORD.sub("", _CLAUSE_END.split(plain(before))[-1]).strip()
    return lead_length(clause) == len(clause) or bool(re.match(r"(?:this|it)\b", clause))


def declares(sentence: str) -> bool:
    """Return whether the sentence opens with a status, which "Rejected mail is kept" does not."""
    text = fold(plain(sentence)).replace("_", " ")
    word = _WORD.match(text, lead_length(text))
    if word is None:
        return False
    return is_verdict(sentence) or word[0] not in _ALSO_ADJECTIVES or len(text) < 30


def is_status(text: str) -> bool:
    """Return whether the text is a status word and nothing else."""
    return len(text) < 40 and bool(_WORD.fullmatch(" ".join(re.findall("[a-z]+", fold(text)))))


def is_verdict(sentence: str) -> bool:
    """Tell "Rejected in review" from "Rejected requests are logged"."""
    folded = fold(plain(sentence))
    word = _WORD.match(folded, lead_length(folded))
    return bool(word and _AFTER_VERDICT.match(folded, word.end()))


def is_list_of_choices(text: str) -> bool:
    """Tell a template's "proposed | accepted | rejected" from a history of three statuses."""
    for separator, max_statuses in ((r"[|/]", 2), ("[,\n]", 3)):
        choices = (choice.strip("[]{}<>*_\"'`\\ -") for choice in re.split(separator, fold(text)))
        if (
            len({word.lastindex for choice in choices if (word := _WORD.match(choice))})
            > max_statuses
        ):
            return True
    return False
