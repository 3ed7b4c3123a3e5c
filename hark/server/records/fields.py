"""What a revision says: every field, declared once.

The MCP arguments, the REST serializer, the form, the diff, the text for agents, the search index,
the archive and the ledger's state all follow from `Content`. A new field also needs its column on
`Revision`, and a migration.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from datetime import date
from operator import attrgetter
from typing import Any

from hark.common import limits
from hark.common.checks.definition import PATTERN_KEYS, Check, validated, with_lists_split
from hark.common.digests import digest
from hark.common.errors import Invalid
from hark.common.formats.documents.directive import derive_directive
from hark.common.text.globs import split_lists
from hark.common.text.plain import excerpt, items, normalise, one_line
from hark.common.text.secrets import scrub
from hark.common.text.words import name_parts
from hark.server.records.field_types import Field, list_field, optional_field, text_field
from hark.server.records.kinds import BRIEFED_RULES, RULES

_HANDOFF = ("handoff",)
_ONE_ITEM_A_LINE = "One item a line."
FEATURE_STATUSES = ("planned", "in_progress", "shipped")


@dataclass(frozen=True, kw_only=True)
class Content:
    """The fields are shown in this order."""

    title: str = text_field(
        "Title",
        limit=limits.TITLE,
        help="One sentence. Agents are told this first.",
        agent_help="The point, as one sentence",
        rows=1,
        is_prose=True,
    )
    directive: str = text_field(
        "Directive",
        kinds=BRIEFED_RULES,
        limit=limits.TITLE,
        help="What to do or not do, if the rule above does not say it. Agents are told both.",
        agent_help="Of a rule: what to do or not do, in 300 characters. Always give one",
        rows=2,
        is_prose=True,
        is_lasting=True,
    )
    applies_when: str = text_field(
        "Applies when",
        kinds=RULES,
        limit=limits.TITLE,
        help="The tasks in which it matters. This only helps to find it.",
        agent_help="Of a rule: the tasks in which it matters, in 300 characters",
        rows=2,
        is_listed=False,
        is_lasting=True,
    )
    rationale: str = text_field(
        "Why",
        kinds=RULES,
        help="The reason that the code cannot show. Agents are told its first sentences.",
        is_prose=True,
        is_markdown=True,
    )
    body: str = text_field("Details", agent_label="Text", rows=4, is_prose=True, is_markdown=True)
    feature_status: str = text_field(
        "Status",
        kinds=("feature",),
        limit=limits.TITLE,
        choices=FEATURE_STATUSES,
        is_lasting=True,
    )
    parent: str = text_field(
        "Feature",
        kinds=("next_up",),
        limit=limits.TITLE,
        help="The name or ref of the feature that this is a step of, if any.",
        agent_help="Of a step: its feature",
        rows=1,
        names_records=True,
        is_lasting=True,
    )
    closes: list[str] = list_field(
        "Closes",
        limit=limits.TITLE,
        agent_help="Refs of plan items or warnings that are done",
        names_records=True,
        is_editable=False,
        is_lasting=True,
    )
    features_touched: list[str] = list_field(
        "Features",
        kinds=_HANDOFF,
        limit=limits.TITLE,
        agent_help="Names or refs",
        names_records=True,
        is_editable=False,
    )
    what_changed: str = text_field("Changed", kinds=_HANDOFF, help=_ONE_ITEM_A_LINE, is_prose=True)
    whats_next: str = text_field("Next", kinds=_HANDOFF, help=_ONE_ITEM_A_LINE, is_prose=True)
    watch_out_for: str = text_field(
        "Warnings", agent_label="Watch out", kinds=_HANDOFF, help=_ONE_ITEM_A_LINE, is_prose=True
    )
    lessons: list[str] = list_field(
        "Lessons",
        kinds=_HANDOFF,
        help="One a line.",
        agent_help="What the next agent should always do. If it is written down, cite path:line",
        is_prose=True,
    )
    outcome: str = text_field(
        "Outcome",
        kinds=("attempt",),
        agent_help="Of an attempt: failed, worked, or what happened",
        rows=2,
        is_prose=True,
    )
    do_instead: str = text_field(
        "Do instead",
        kinds=("attempt",),
        agent_help="Of a failed attempt",
        agent_label="Instead",
        rows=2,
        is_prose=True,
    )
    rejected_alternatives: list[str] = list_field(
        "Ruled out",
        kinds=RULES,
        help="Rejected alternatives, one a line, as “option: why not”.",
        agent_help="Each as 'option: why not'",
        agent_label="Rejected alternatives",
        is_prose=True,
    )
    scope_paths: list[str] = list_field(
        "Applies to",
        kinds=(*RULES, "attempt", "note", "feature"),
        limit=limits.PATH,
        help="Files or folders, one a line, such as billing/**. Leave it empty for everywhere.",
        agent_label="Paths",
        agent_help="Globs of the files it covers",
        holds_names=True,
    )
    scope_repos: list[str] = list_field(
        "Repositories",
        kinds=(*RULES, "attempt", "note", "feature"),
        limit=limits.PATH,
        help="Their names, one a line. With none, it holds in all, unless it has paths: those "
        "then mean the primary.",
        agent_help="The only repositories it holds in",
        holds_names=True,
        is_lasting=True,
    )
    checks: list[Check] = list_field(
        "Checks",
        kinds=BRIEFED_RULES,
        agent_help="Of a rule: what hooks and CI enforce. Each has one of forbid, require, "
        "forbid_command (RE2 patterns), protect, forbid_new (true), together (globs); "
        "and may have message, paths, except_paths, unless",
        is_editable=False,  # they have a page of their own
        is_lasting=True,
    )
    scope_area: str = text_field("Area", kinds=(*RULES, "note"), limit=limits.TITLE, rows=1)
    keywords: list[str] = list_field(
        "Keywords",
        kinds=(*RULES, "note", "feature"),
        limit=limits.PATH,
        help="Other words that someone might search for, one a line.",
        agent_help="Of a rule: synonyms, and words that a task would use",
        is_listed=False,
    )
    evidence: list[str] = list_field(
        "Evidence",
        kinds=("ship",),
        limit=limits.PATH,
        help="Commit hashes or tags, one a line.",
        agent_help="Commit hashes, tags or URLs",
        holds_names=True,
    )
    links: list[str] = list_field("Links", kinds=_HANDOFF, is_editable=False)
    owner: str = text_field("Owner", kinds=RULES, limit=limits.TITLE, rows=1, is_listed=False)
    source: str = text_field("Source", is_editable=False, is_listed=False)
    review_by: date | None = optional_field(
        "Review by", kinds=RULES, agent_help="ISO date", is_listed=False
    )
    approach: str = text_field(
        "Approach",
        kinds=_HANDOFF,
        choices=("direct", "batch", "test", "release"),
        is_editable=False,
        is_listed=False,
    )
    tests_before_ship: bool | None = optional_field(
        "Tested first",
        kinds=_HANDOFF,
        agent_label="Tested before shipping",
        is_editable=False,
        is_listed=False,
    )
    failure: str = text_field(
        "Failure",
        kinds=_HANDOFF,
        choices=("none", "wrong-fix", "redeploy"),
        is_editable=False,
        is_listed=False,
    )

    @classmethod
    def of(cls, row: object) -> "Content":
        """Copy a row's attributes of the same names, bypassing the slow frozen `__init__`."""
        content = object.__new__(cls)
        vars(content).update(zip(FIELDS, _values_of(row), strict=True))
        return content

    def values(self) -> dict[str, Any]:
        return dict(vars(self))

    def given(self) -> dict[str, Any]:
        """Return the non-empty fields. The ledger digests these, so a new field breaks no event."""
        return {name: value for name, value in vars(self).items() if value or value is False}

    def over(self, base: "Content") -> "Content":
        """Return `base` with the fields that this content gives."""
        return replace(base, **self.given())

    def checked(self) -> "Content":
        """Refuse what is past a limit, and tidy the spacing."""
        tidy: dict[str, Any] = {}
        for name, value in self.given().items():
            declared = FIELDS[name]
            if name == "checks":
                tidy[name] = validated([*map(with_lists_split, validated(value))])
            elif isinstance(value, list):
                limits.check_list(name, value, declared.limit)
                if declared.holds_names:
                    value = split_lists(value)
                    limits.check_list(name, value, declared.limit)
                tidy[name] = list(dict.fromkeys(filter(None, map(one_line, value))))
            elif isinstance(value, str):
                limits.check_text(name, value, declared.limit)
                lines = value.replace("\r\n", "\n").strip("\n").rstrip()
                tidy[name] = one_line(value) if declared.is_one_line else lines
        if self.feature_status not in ("", *FEATURE_STATUSES):
            choices = ", ".join(FEATURE_STATUSES)
            raise Invalid(f"feature_status must be one of: {choices}.", field="feature_status")
        return replace(self, **tidy)

    def scrubbed(self) -> tuple["Content", list[str]]:
        """Return the content without secrets, and the kinds of secret that it held."""
        secret_kinds: list[str] = []

        def clean(text: str) -> str:
            result = scrub(text)
            secret_kinds.extend(result.found)
            return result.text

        cleaned: dict[str, Any] = {
            name: [clean(item) for item in value] if isinstance(value, list) else clean(value)
            for name, value in self.given().items()
            if isinstance(value, str) or FIELDS[name].is_list
        }
        cleaned["checks"] = [_scrubbed_check(check, clean) for check in self.checks]
        return replace(self, **cleaned), list(dict.fromkeys(secret_kinds))

    def titled_by_body(self, *, keep_body: bool) -> "Content":
        """Take a title from the first line, for the writes that are just one piece of text."""
        lines = items(self.body)
        if not lines:
            raise Invalid("The text must not be empty.", field="body")
        title = excerpt(lines[0], limits.TITLE)
        is_all_said = lines == [title] and not keep_body
        return replace(self, title=title, body="" if is_all_said else self.body)

    @property
    def has_paths(self) -> bool:
        """Whether it or one of its checks names paths, which belong to one repository."""
        checks_have_paths = any("paths" in check or "together" in check for check in self.checks)
        return bool(self.scope_paths) or checks_have_paths

    @property
    def area_key(self) -> str:
        return area_key(self.scope_area)

    @property
    def written_directive(self) -> str:
        """Return the directive, unless it is only what an importer took from the text."""
        is_derived = self.directive and self.directive == derive_directive(self.body)
        return "" if is_derived else self.directive

    @property
    def needs_curation(self) -> bool:
        """Whether nobody wrote a directive, or let a derived one stand and added `applies_when`."""
        return not (self.written_directive or (self.directive and self.applies_when))

    def changed_from(self, base: "Content") -> set[str]:
        return {name for name in FIELDS if getattr(self, name) != getattr(base, name)}

    def prose(self) -> list[str]:
        """Return the texts that are searched, title first."""
        values = (getattr(self, name) for name, field in FIELDS.items() if field.is_prose)
        return ["\n".join(value) if isinstance(value, list) else value for value in values]

    def fingerprint(self, *context: object) -> str:
        """Return a digest that is equal for two writes of the same text and scope.

        This never changes, or text that was erased or rejected under an old one could return.
        `agrees_with` compares the fields that came later.
        """
        texts = [self.title, self.body, self.rationale, "\n".join(self.rejected_alternatives)]
        texts += [self.outcome, self.do_instead, self.what_changed, self.whats_next]
        texts += [self.watch_out_for, *self.lessons]
        scope = [sorted(self.scope_paths), normalise(self.scope_area)]
        return digest([context, scope, sorted(self.evidence), [*map(normalise, texts)]])

    def agrees_with(self, other: "Content", *, is_by_key: bool) -> bool:
        """Whether a write with the same fingerprint is a repeat. One by key may change a date."""
        names = [*_NOT_FINGERPRINTED, *(_FILING if is_by_key else ())]
        differing = self.changed_from(other).intersection(names)
        if "directive" in differing and self.written_directive == other.written_directive:
            differing.remove("directive")
        return not differing


FIELDS: dict[str, Field] = {
    field.name: replace(field.metadata["field"], name=field.name, type=field.type)
    for field in fields(Content)
}
_values_of = attrgetter(*FIELDS)
HANDOFF_FIELDS = [field for field in FIELDS.values() if field.kinds == _HANDOFF]
ENTRY_FIELDS = [field for field in FIELDS.values() if field.kinds != _HANDOFF]
LASTING = tuple(name for name, field in FIELDS.items() if field.is_lasting)
CURATED = ("directive", "applies_when", "keywords")
QUICK_EDIT = ("title", "directive", "rationale", "body")  # on a proposal's card in the inbox

# A difference in any field that these three sets do not name makes a write a new one.
_FINGERPRINTED = {
    "title",
    "body",
    "rationale",
    "rejected_alternatives",
    "outcome",
    "do_instead",
    "what_changed",
    "whats_next",
    "watch_out_for",
    "lessons",
    "scope_paths",
    "scope_area",
    "evidence",
}
_FILING = {"keywords", "owner", "source", "review_by"}  # compared only in a write by key
_INCIDENTAL = {"links", "approach", "tests_before_ship", "failure", "closes", "features_touched"}
_NOT_FINGERPRINTED = FIELDS.keys() - _FINGERPRINTED - _FILING - _INCIDENTAL


def _scrubbed_check(check: Check, clean: Callable[[str], str]) -> Check:
    """Scrub a check's message. Redacting a pattern would change its matches, so refuse instead."""
    if any("token" in scrub(check.get(key, "")).found for key in PATTERN_KEYS):
        message = "A pattern in checks holds what looks like a real token; match its shape instead."
        raise Invalid(message, field="checks")
    return check | ({"message": clean(check["message"])} if "message" in check else {})


def area_key(name: str) -> str:
    """Return a key that ignores a name's case, accents, spacing and punctuation."""
    letters = "".join(name_parts(name)) or name.strip()
    return digest(letters)[:16] if letters else ""
