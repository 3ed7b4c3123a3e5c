"""Every kind of record, declared once."""

import enum
from dataclasses import dataclass

from hark.base.errors import Invalid


class KindClass(enum.StrEnum):
    RULE = "rule"
    PLAN = "plan"
    WORK = "work"
    REPORT = "report"


@dataclass(frozen=True)
class Kind:
    name: str
    kind_class: KindClass
    prefix: str  # of its refs: the twelfth decision is D-12
    noun: str
    only_one: bool = False  # a project has one such record, and each write revises it

    @property
    def is_rule(self) -> bool:
        return self.kind_class is KindClass.RULE


KINDS = {
    kind.name: kind
    for kind in [
        Kind("decision", KindClass.RULE, "D", "decision"),
        Kind("non_goal", KindClass.RULE, "NG", "non-goal"),
        Kind("convention", KindClass.RULE, "C", "convention"),
        Kind("skill", KindClass.RULE, "SK", "skill"),
        Kind("phase", KindClass.PLAN, "PH", "phase", only_one=True),
        Kind("summary", KindClass.PLAN, "SUM", "summary", only_one=True),
        Kind("blocker", KindClass.PLAN, "B", "blocker"),
        Kind("ship", KindClass.WORK, "S", "shipped work"),
        Kind("handoff", KindClass.REPORT, "H", "handoff"),
        Kind("note", KindClass.REPORT, "N", "note"),
        Kind("attempt", KindClass.REPORT, "A", "attempt"),
        Kind("next_up", KindClass.REPORT, "NX", "next step"),
        Kind("in_progress", KindClass.REPORT, "IP", "work in progress"),
        Kind("open_question", KindClass.REPORT, "Q", "open question"),
        Kind("preference", KindClass.REPORT, "P", "preference"),
    ]
}

RULES = tuple(name for name, kind in KINDS.items() if kind.is_rule)
REPORTS = tuple(name for name, kind in KINDS.items() if kind.kind_class is KindClass.REPORT)
CONSTRAINTS = ("decision", "non_goal")  # what other text may conflict with
STANDING_RULES = (*CONSTRAINTS, "convention")  # a skill is a rule too, but is read on demand

EXPORTED = tuple(KINDS.keys() - {"note", "attempt", "preference"})  # what the exported files tell
PERSONAL = ("preference", "note")  # what personal memory holds

# The lists that make up a plan, most urgent first, with their headings.
PLAN_LISTS = {
    "blocker": "Blockers",
    "in_progress": "In progress",
    "next_up": "Next up",
    "open_question": "Open questions",
}


def get_kind(name: str) -> Kind:
    try:
        return KINDS[name.strip().lower().replace("-", "_")]
    except KeyError:
        raise Invalid(f"kind must be one of: {', '.join(KINDS)}.", field="kind") from None
