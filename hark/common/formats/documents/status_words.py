"""Recognise the words that give a decision's status, in each language that Hark reads."""

import re
from collections.abc import Iterator
from typing import Literal

from hark.common.formats.documents.markup import fold, plain, without_links, words
from hark.common.formats.documents.parsed import SourceStatus

# "stated" is said of the record; "implied" yields to any stated status; "mentioned" may be
# said of something else.
Certainty = Literal["stated", "implied", "mentioned"]

# In order of precedence: a record moves up this list over its life, and hardly ever down.
_WORDS: dict[SourceStatus, str] = {
    "superseded": r"""super[sc]e+ded|replaced|obsoleted\ by|remplacee?s?|supplantee?|ersetzt
        |abgeloe?st|ue?berholt|reemplazad[ao]|sustituid[ao]|substituid[ao]|superad[ao]""",
    "rejected": r"""rejected|declined|refused|denied|withdrawn|abandoned|cancell?ed|dismissed
        |dropped|discarded|unaccepted|won'?t\ ?(?:do|fix)|rejetee?|refusee?|abandonnee?|annulee?
        |retiree?|ecartee?|abgelehnt|verworfen|zurue?ckgezogen
        |rechazad[ao]|descartad[ao]|cancelad[ao]|rejeitad[ao]|recusad[ao]""",
    "deprecated": r"""deprecated|obsoleted?|outdated|retired|revoked|reverted|reversed|rescinded
        |overturned|archived|inactive|expired|depreciee?|caduc|caduque|perimee?|archivee?
        |veraltet|obsolet|aufgehoben|widerrufen|ungue?ltig
        |obsolet[ao]|deprecad[ao]|depreciad[ao]|descontinuad[ao]|derogad[ao]|revogad[ao]""",
    "accepted": r"""accepted|approved|adopted|agreed|decided|ratified|active|final|implemented
        |done|completed?|valid|confirmed|in\ (?:force|effect)|acceptee?|approuvee?|adoptee?
        |validee?|decidee?|actee?|actif|retenue?|en\ vigueur|implementee?|akzeptiert|angenommen
        |beschlossen|entschieden|genehmigt|freigegeben|umgesetzt|implementiert|aktiv|gue?ltig
        |aceptad[ao]|apro[bv]ad[ao]|adop?tad[ao]|aceit[ao]|aceite|vigente|implementad[ao]""",
    "proposed": r"""propos(?:ed|al|ee?|ition)|draft(?:ing)?|pending|review|provisional|on[- ]hold
        |(?:in|under)[- ](?:review|discussion|progress|consideration)|deferred|postponed|open
        |wip|rfc|awaiting|undecided|brouillon|en\ (?:cours|attente|discussion|revue)|a\ valider
        |vorgeschlagen|vorschlag|entwurf|offen|ausstehend|in\ (?:prue?fung|arbeit|diskussion)
        |propuest[ao]|propost[ao]|borrador|rascunho|pendi?ente|e[nm]\ revis(?:ion|ao)""",
}
PRECEDENCE = list(_WORDS)
ENDED = frozenset(PRECEDENCE[:3])
PARTLY = (
    r"(?:partly|partially|in parts?|partiellement|en partie|teilweise|parcialmente|e[nm] parte)"
)

_WORD = re.compile(rf"\b(?:{'|'.join(f'({words})' for words in _WORDS.values())})\b", re.VERBOSE)
_LEAD = re.compile(
    r"""(?>(?:[\W\d_]++|(?:this|the|it|adr|decision|record|document|status|is|was|has|have|been|now
    |later|since|on|as|of|currently|fully|formally|finally|x|note|warning|important|caution|update
    |in(?=\ \d)|cette|cet?|la|le|elle|il|a(?=\ ete)|ete|est|desormais|statut|diese[rs]?|die
    |entscheidung|ist|wurde|am|hinweis|not|never|no|longer|yet|non|pas|n|plus|jamais|encore|nicht
    |nie|noch|mehr|esta|decisao|fue|foi|ha|sido|nao)\b)*)""",
    re.VERBOSE,
)
_CLAUSE_END = re.compile(
    r"[;,(|→:—]|\.(?:\s|$)|\s[-\u2013/]\s|[-=]>|\b(?:and|but|then|et|puis|mais|und|dann|aber)\b"
)
_OF_ANOTHER_RECORD = re.compile(
    r"\b(?:amend(?:s|ed by)|extends|relate[sd] to|see also|depends on|which)\b[^;.]*+"
)
_HAS_A_SUBJECT = re.compile(r"\b(?:was|were|is|are|been)\W*+$")
_NEGATION = re.compile(r"\b(?:not|never|no|non|pas|plus|jamais|nicht|nie|nao)\b|n't")
_NOT_YET = re.compile(r"\b(?:yet|encore|noch|be|once|if|when|until|unless|si|wenn|sobald)\b")
_NO_LONGER = re.compile(r"\b(?:longer|any ?more|plus|mehr)\b")
_ALSO_ADJECTIVES = words("rejected deprecated obsolete outdated expired archived dropped denied")
_PROGRESS = re.compile("implement|done|complete|umgesetzt|final")
_UNSAID = re.compile(
    r"\b(?:not|never|non|pas|nicht|nao|be|if|until|unless)(?>(?: yet| been)*)\W*+$"
)
_PARTLY_BEFORE = re.compile(rf"\b{PARTLY}\W*+$")
_PARTLY_AFTER = re.compile(rf"\W*+{PARTLY}(?:\W*+$|\)| (?:by|par|durch|por)\b)")


def statuses(line: str) -> Iterator[tuple[SourceStatus, Certainty]]:
    text = plain(without_links(line))
    text = fold(text if re.search(r"\w", text) else plain(line)).replace("_", " ")
    is_of_another = False  # in "a cache was proposed and rejected", both are said of the cache
    for clause in _CLAUSE_END.split(_OF_ANOTHER_RECORD.sub("", text)):
        for word in _WORD.finditer(clause):
            status = PRECEDENCE[(word.lastindex or 1) - 1]
            before = clause[: word.start()][-80:]
            after = clause[word.end() :][:80]
            is_leading = lead(before) == len(before) or (len(before) < 16 and clause == text)
            is_leading &= not is_of_another
            is_of_another |= not is_leading and bool(_HAS_A_SUBJECT.search(before))
            if status != "accepted":
                if is_unsaid(before) or (status in ENDED and is_partial(before, after)):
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
                is_aside = _PROGRESS.match(word[0]) or after.strip() in ("by", "par", "von")
                yield status, "implied" if is_aside else "stated"


def _negated(context: str) -> SourceStatus:
    if _NO_LONGER.search(context):
        return "deprecated"
    return "proposed" if _NOT_YET.search(context) else "rejected"


def is_unsaid(before: str) -> bool:
    """Whether the text ends in words that deny or put off what follows, as "not" and "to be" do."""
    return bool(_UNSAID.search(before[-40:]))


def is_partial(before: str, after: str) -> bool:
    return bool(_PARTLY_BEFORE.search(before[-40:]) or _PARTLY_AFTER.match(after[:40]))


def lead(folded: str) -> int:
    """The length of the words that only lead up to a status, as "This decision was" does."""
    return match.end() if (match := _LEAD.match(folded)) else 0


def is_of_the_record(before: str) -> bool:
    """Whether what follows these words is said of the record, and not of some other thing."""
    clause = _WORD.sub("", _CLAUSE_END.split(plain(before))[-1]).strip()
    return lead(clause) == len(clause) or bool(re.match(r"(?:this|it)\b", clause))


def declares(sentence: str) -> bool:
    """Whether it opens with a status, as "Accepted in May" does and "Rejected mail is kept" not."""
    text = fold(plain(sentence)).replace("_", " ")
    word = _WORD.match(text, lead(text))
    if word is None:
        return False
    return is_verdict(sentence) or word[0] not in _ALSO_ADJECTIVES or len(text) < 30


def is_status(text: str) -> bool:
    """Whether the text is a status word and nothing else."""
    return len(text) < 40 and bool(_WORD.fullmatch(" ".join(re.findall("[a-z]+", fold(text)))))


def is_verdict(sentence: str) -> bool:
    """Tell "Rejected in review" from "Rejected requests are logged"."""
    folded = fold(plain(sentence))
    word = _WORD.match(folded, lead(folded))
    follows = r"$|\s*+[^\w\s]| (?:on|in|as|since|by|because|after|and|\d+)\b"
    follows += r"| (?:le|par|am|durch|por|pel[ao]|e[lnm])\b"
    return bool(word and re.match(follows, folded[word.end() :]))


def is_list_of_choices(text: str) -> bool:
    """Whether it is a template's "proposed | accepted | rejected". Three in a row are a history."""
    for separator, most in ((r"[|/]", 2), ("[,\n]", 3)):
        choices = (choice.strip("[]{}<>*_\"'`\\ -") for choice in re.split(separator, fold(text)))
        if len({word.lastindex for choice in choices if (word := _WORD.match(choice))}) > most:
            return True
    return False
