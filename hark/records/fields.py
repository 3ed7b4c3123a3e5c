"""What a revision says, apart from who said it and what became of it."""

from dataclasses import dataclass, field, fields, replace
from datetime import date
from typing import Any

from hark.base import limits
from hark.base.errors import Invalid
from hark.ledger.models import digest
from hark.text.plain import excerpt, items, normalise, one_line
from hark.text.secrets import scrub
from hark.text.words import name_parts

_SHORT_FIELDS = {"title", "scope_area", "owner"}
_SHORT_LISTS = {"scope_paths", "keywords", "evidence"}


@dataclass(frozen=True, kw_only=True)
class Content:
    title: str = ""
    body: str = ""
    rationale: str = ""
    rejected_alternatives: list[str] = field(default_factory=list)
    scope_paths: list[str] = field(default_factory=list)
    scope_area: str = ""
    keywords: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    owner: str = ""
    source: str = ""
    review_by: date | None = None
    # An attempt's
    outcome: str = ""
    do_instead: str = ""
    # A handoff's; its body is what was done
    what_changed: str = ""
    whats_next: str = ""
    watch_out_for: str = ""
    links: list[str] = field(default_factory=list)
    lessons: list[str] = field(default_factory=list)
    approach: str = ""
    tests_before_ship: bool | None = None
    failure: str = ""

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FIELDS}

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self.values().items() if value not in ("", [], None)}

    def over(self, base: "Content") -> "Content":
        """Return `base` with the fields that this content gives."""
        return replace(base, **self.given())

    def checked(self) -> "Content":
        """Refuse what is past a limit, and tidy the spacing."""
        tidy: dict[str, Any] = {}
        for name, value in self.given().items():
            if isinstance(value, list):
                limits.check_list(name, value, limits.PATH if name in _SHORT_LISTS else limits.TEXT)
                tidy[name] = list(dict.fromkeys(filter(None, map(one_line, value))))
            elif name in _SHORT_FIELDS:
                limits.check_text(name, value, limits.TITLE)
                tidy[name] = one_line(value)
            elif isinstance(value, str):
                limits.check_text(name, value)
                tidy[name] = value.replace("\r\n", "\n").strip("\n").rstrip()
        return replace(self, **tidy)

    def scrubbed(self) -> tuple["Content", list[str]]:
        """Return the content without secrets, and the kinds of secret that it held."""
        found: list[str] = []

        def clean(text: str) -> str:
            result = scrub(text)
            found.extend(result.found)
            return result.text

        cleaned: dict[str, Any] = {
            name: [clean(item) for item in value] if isinstance(value, list) else clean(value)
            for name, value in self.given().items()
            if isinstance(value, str | list)
        }
        return replace(self, **cleaned), list(dict.fromkeys(found))

    def titled_by_body(self, *, keep_body: bool) -> "Content":
        """Take a title from the first line, for the writes that are just one piece of text."""
        lines = items(self.body)
        if not lines:
            raise Invalid("The text must not be empty.", field="body")
        title = excerpt(lines[0], limits.TITLE)
        is_all_said = lines == [title] and not keep_body
        return replace(self, title=title, body="" if is_all_said else self.body)

    def prose(self) -> list[str]:
        """The text that makes this record what it is, title first."""
        return [
            self.title,
            self.body,
            self.rationale,
            "\n".join(self.rejected_alternatives),
            self.outcome,
            self.do_instead,
            self.what_changed,
            self.whats_next,
            self.watch_out_for,
            *self.lessons,
        ]

    @property
    def area_key(self) -> str:
        return area_key(self.scope_area)

    def is_filed_as(self, other: "Content") -> bool:
        """Whether the two agree in what a fingerprint leaves out."""
        names = ("keywords", "owner", "source", "review_by")
        return all(getattr(self, name) == getattr(other, name) for name in names)

    def fingerprint(self, *context: object) -> str:
        """Equal for two writes that say the same thing about the same scope."""
        scope = [sorted(self.scope_paths), normalise(self.scope_area)]
        return digest([context, scope, sorted(self.evidence), [*map(normalise, self.prose())]])


def area_key(name: str) -> str:
    """Equal for names that differ only in case, accents, spacing and punctuation."""
    letters = "".join(name_parts(name)) or name.strip()
    return digest(letters)[:16] if letters else ""


FIELDS = tuple(each.name for each in fields(Content))
