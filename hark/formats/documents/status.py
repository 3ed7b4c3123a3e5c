"""Read a decision's status. In doubt, it is never "accepted"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from hark.formats.documents.found import SourceStatus
from hark.formats.documents.markup import STRUCK, fold, plain, unbulleted, without_links

# In order of precedence: a record moves up this list over its life, and hardly ever down.
_WORDS: dict[SourceStatus, str] = {
    "superseded": r"""super[sc]e+ded|replaced|obsoleted\ by|remplacee?s?|supplantee?|ersetzt
        |abgel(?:o|oe)st|(?:u|ue)berholt""",
    "rejected": r"""rejected|declined|refused|denied|withdrawn|abandoned|cancell?ed|dismissed|dropped
        |discarded|unaccepted|won'?t\ ?(?:do|fix)|rejetee?|refusee?|abandonnee?|annulee?|retiree?
        |ecartee?|abgelehnt|verworfen|zur(?:u|ue)ckgezogen""",
    "deprecated": r"""deprecated|obsoleted?|outdated|retired|revoked|reverted|reversed|rescinded
        |overturned|archived|inactive|expired|depreciee?|caduc|caduque|perimee?|archivee?|veraltet
        |obsolet|aufgehoben|widerrufen|ung(?:u|ue)ltig""",
    "accepted": r"""accepted|approved|adopted|agreed|decided|ratified|active|final|implemented|done
        |completed?|valid|confirmed|in\ (?:force|effect)|acceptee?|approuvee?|adoptee?|validee?
        |decidee?|actee?|actif|retenue?|en\ vigueur|implementee?|akzeptiert|angenommen|beschlossen
        |entschieden|genehmigt|freigegeben|umgesetzt|implementiert|aktiv|g(?:u|ue)ltig""",
    "proposed": r"""propos(?:ed|al|ee?|ition)|draft|pending|(?:in|under)[- ](?:review|discussion|progress)
        |review|provisional|on[- ]hold|deferred|postponed|open|wip|rfc|awaiting|undecided
        |under\ consideration|brouillon|en\ (?:cours|attente|discussion|revue)|a\ valider
        |vorgeschlagen|vorschlag|entwurf|offen|ausstehend|in\ (?:pr(?:u|ue)fung|arbeit|diskussion)""",
}
_PRECEDENCE = list(_WORDS)
_ENDED = set(_PRECEDENCE[:3])
_WORD = re.compile(
    r"\b(?:" + "|".join(f"(?P<{name}>{words})" for name, words in _WORDS.items()) + r")\b", re.X
)
_FILLER = re.compile(
    r"""(?:[\W\d_]++|(?:this|the|it|adr|decision|record|document|proposal|status|is|was|has|have|been
    |now|later|since|on|in|as|of|currently|fully|formally|finally|x|note|warning|important|caution
    |update|cette?|la|le|elle|il|a|ete|est|desormais|statut|diese[rs]?|die|entscheidung|ist|wurde|am
    |not|never|no|longer|yet|non|pas|n|plus|jamais|encore|nicht|nie|noch|mehr|hinweis)\b)*+""",
    re.VERBOSE,
)
_CLAUSE_END = re.compile(
    r"[\n;,(|→:]|\.(?:\s|$)|\s[-\u2013—/]\s|[-=]>|\b(?:and|but|then|et|puis|mais|und|dann|aber)\b"
)
_NEGATION = re.compile(r"\b(?:not|never|no|non|pas|plus|jamais|nicht|nie)\b|n't")
_NOT_YET = re.compile(
    r"\b(?:yet|encore|noch|to be|will be|once|if|when|until|unless|si|wenn|sobald)\b"
)
_NO_LONGER = re.compile(r"\b(?:longer|any ?more|plus|mehr)\b")
_PROGRESS = re.compile("implement|done|complete|umgesetzt|final")
_PARTIAL = re.compile(r"\b(?:part(?:ly|ial|ially|s?|ie|iellement)|teilweise|teile?|portions?)\b")
_SUPERSEDED_BY = re.compile(
    r"\b(?:(?:super[sc]e+ded|replaced|obsoleted)(?:[^\n.]{0,30}?[ _-])??by|(?:remplace|supplante)e? par"
    r"|(?:ersetzt|abgelost|uberholt) (?:durch|von)|durch(?=[^\n]{1,200}? (?:ersetzt|abgelost)\b)"
    r"|superseded\W{1,5}see)\b"
)
_SUPERSEDES = re.compile(
    r"\b(?:super[sc]e+des|superseding|replaces|obsoletes|remplace(?! par)|ersetzt(?! durch| von)|lost)"
    r"[*_:]*+ (?=[^\n]{0,40}?[\d\[`<])"
)
_OTHER_RECORD = re.compile(r"\b(?:amend(?:s|ed by)|extends|relate[sd] to|see also|depends on)\b.*")
_UNTICKED = re.compile(r"(?:\[ \]|☐)[^\n\[☐☑☒]*+")
_NOTHING = re.compile(
    r"[\W_]*+(?:$|(?:n/?a|none|no|not|nothing|nil|null|false|tbd|aucune?|neant|keine?|nichts)\b)"
)
_PLACEHOLDER = re.compile(r"\b(?:x{3,}|n{3,}|y{3,})\b|\bif (?:any|applicable)|^[\[{<][^\d(]*+$")


@dataclass
class Standing:
    """All that a record says of its status, gathered statement by statement."""

    stated: set[SourceStatus] = field(default_factory=set)
    superseded_by: str = ""
    supersedes: list[str] = field(default_factory=list)
    is_partly_superseded: bool = False
    is_in_doubt: bool = False
    is_unfilled: bool = False  # the template's list of choices is still there

    @property
    def status(self) -> SourceStatus:
        status = min(self.stated, key=_PRECEDENCE.index, default="unknown")
        return "unknown" if status == "accepted" and self.is_in_doubt else status

    @property
    def warnings(self) -> list[str]:
        if self.status == "unknown" and (self.is_in_doubt or self.is_unfilled):
            return ["its status is unclear"]
        return ["it is partly superseded"] if self.is_partly_superseded else []

    def read_status(self, text: str) -> None:
        """Read the value of a status field or section."""
        was_struck = bool(STRUCK.search(text))
        text = _UNTICKED.sub("", STRUCK.sub("", text))
        if _is_list_of_choices(text):
            marked = re.findall(r"\*\*([^*]++)\*\*", text)
            self.is_unfilled = len(marked) != 1
            text = "" if self.is_unfilled else marked[0]
        stated = set[SourceStatus]()
        for line in _sentences(text):
            rest = self._read_links(line)
            for status, is_certain in _statuses(rest):
                if is_certain:
                    stated.add(status)
                else:
                    self.is_in_doubt = True
        self.stated |= stated
        self.is_in_doubt |= was_struck and not stated
        if self.is_partly_superseded and not self.stated:
            self.stated.add("accepted")  # the rest of it stands

    def read_notice(self, text: str) -> None:
        """Read prose, in which only a sentence about the record itself counts."""
        for line in _sentences(STRUCK.sub("", text)):
            for sentence in re.split(r"(?<=[a-z*)][.!])\s", line):
                folded = fold(plain(sentence))
                rest = folded[_lead(folded) :]
                word = _WORD.match(rest)
                if word and _is_verdict(rest[word.end() :]) and not _SUPERSEDED_BY.match(rest):
                    self.stated |= {name for name, sure in _statuses(sentence) if sure} & _ENDED
        self.read_relations(text)

    def read_relations(self, text: str) -> None:
        """Read the sentences that begin with "Superseded by" or "Supersedes"."""
        for line in _sentences(STRUCK.sub("", text)):
            for sentence in re.split(r"(?<=[a-z*)][.!])\s", line):
                folded = fold(sentence)
                if any(p.match(folded, _lead(folded)) for p in (_SUPERSEDED_BY, _SUPERSEDES)):
                    self._read_links(sentence)

    def read_successor(self, text: str) -> None:
        """Read the value of a "Superseded by" field."""
        text = STRUCK.sub("", text)
        if _PARTIAL.search(fold(without_links(text))):
            self.is_partly_superseded = True
        elif _is_filled(text):
            self.stated.add("superseded")
            self.superseded_by = self.superseded_by or _reference(text)

    def read_predecessors(self, text: str) -> None:
        """Read the value of a "Supersedes" field."""
        for line in STRUCK.sub("", text).split("\n"):
            if _is_filled(line) and not _PARTIAL.search(fold(without_links(line))):
                names = re.split(r"(?:,| and| et| und) (?=[\[`:\"']|xref:|ADR|\d)", line)
                self.supersedes += map(_reference, names)

    def _read_links(self, line: str) -> str:
        """Take note of the other records that the line names, and return the rest of it."""
        for pattern in (_SUPERSEDED_BY, _SUPERSEDES):
            if not (match := pattern.search(fold(line))):
                continue
            line, names = line[: match.start()], line[match.end() :]
            clause = _CLAUSE_END.split(fold(line))[-1] + match[0]
            if _NEGATION.search(clause) or _NOT_YET.search(clause):
                line = line[: len(line) + len(match[0]) - len(clause)]
            elif _PARTIAL.search(clause):
                self.is_partly_superseded |= pattern is _SUPERSEDED_BY
            elif pattern is _SUPERSEDES:
                self.read_predecessors(names)
                line += ";" + names.partition(";")[2] + ";" + names.partition(". ")[2]
            elif names.strip() or line.strip():
                self.read_successor(names or "another record")
            else:
                self.stated.add("superseded")
        if _PARTIAL.search(folded := fold(without_links(line))) and "superseded" in folded:
            self.is_partly_superseded = True
        return line


def is_status(text: str) -> bool:
    """Whether the text is a status word and nothing else."""
    return bool(_WORD.fullmatch(" ".join(re.findall(r"[a-z]+", fold(text)))))


def _sentences(text: str) -> list[str]:
    """The lines of the text, with those that were only wrapped joined again."""
    text = re.sub(
        r"\b(by|par|durch|[Ss]upersedes|not|partly|partially)\b(:?)\s*\n\s*+", r"\1\2 ", text
    )
    return [unbulleted(line) for line in text.split("\n") if line.strip()]


def _statuses(line: str) -> Iterator[tuple[SourceStatus, bool]]:
    """Yield each status that the line names, and whether it is surely said of the record."""
    text = plain(without_links(line))
    text = fold(text if re.search(r"\w", text) else plain(line)).replace("_", " ")
    for clause in _CLAUSE_END.split(_OTHER_RECORD.sub("", text)):
        for word in _WORD.finditer(clause):
            status = _PRECEDENCE[(word.lastindex or 1) - 1]
            before = clause[: word.start()]
            is_leading = _lead(before) == len(before) or (len(before) < 16 and clause == text)
            if status != "accepted":
                if _NEGATION.search(before) or _PARTIAL.search(clause):
                    continue
                if is_leading or status in ("superseded", "rejected"):
                    yield status, is_leading
            elif not _NEGATION.search(before):
                if is_leading:
                    yield "proposed" if _NOT_YET.search(clause) else status, True
            elif not _PROGRESS.match(word[0]):
                ended: SourceStatus = "deprecated" if _NO_LONGER.search(clause) else "rejected"
                yield "proposed" if _NOT_YET.search(clause) else ended, is_leading


def _lead(text: str) -> int:
    """The length of the words that only lead up to a status, as in "This decision was"."""
    return match.end() if (match := _FILLER.match(text)) else 0


def _is_verdict(after_word: str) -> bool:
    """Tell "Rejected on review" from "Rejected requests are logged"."""
    return bool(
        re.match(r"\W*$|\s*[^\w\s]| (?:on|in|as|since|by|because|and|le|am|\d+)\b", after_word)
    )


def _is_list_of_choices(text: str) -> bool:
    choices = (
        _WORD.match(choice.strip("[]{}<>*_\"'`\\ ")) for choice in re.split("[|/]", fold(text))
    )
    return len({choice.lastindex for choice in choices if choice}) > 2


def _is_filled(text: str) -> bool:
    text = fold(plain(text) or text)
    return not (_NOTHING.match(text) or _PLACEHOLDER.search(text))


def _reference(text: str) -> str:
    return " ".join(unbulleted(text.lstrip("*_: \n")).partition("\n")[0].split()).rstrip(".")[:1000]
