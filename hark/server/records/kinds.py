"""Every kind of record, declared once. The lists at the end follow from the declarations."""

import enum
from dataclasses import KW_ONLY, dataclass

from hark.common.errors import Invalid


class KindClass(enum.StrEnum):
    """The row of the trust table that judges a kind."""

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
    about: str  # what a form says of it
    _: KW_ONLY
    only_one: bool = False  # a project has one such record, and each write revises it
    is_constraint: bool = False  # other text may conflict with it
    brief_field: str = ""  # where a brief's JSON lists it, if it is a rule that briefs tell
    plan_field: str = ""  # its name in a build state, if it is part of the plan
    plan_list: tuple[int, str] | None = None  # its rank by urgency, and its list's heading
    is_told_unreviewed: bool = False  # a brief may quote it before review
    is_exported: bool = True  # a change to it can alter the exported files
    may_be_personal: bool = False
    has_a_form: bool = True  # people can start one in a shared project

    @property
    def is_rule(self) -> bool:
        return self.kind_class is KindClass.RULE

    @property
    def page(self) -> str:
        """Return the name of the project's page that lists it."""
        if self.is_rule:
            return "Rules"
        is_planned = self.plan_field or self.name in ("feature", "spark")
        return "Plan" if is_planned else "Activity"


_KINDS = [
    Kind(
        "decision",
        KindClass.RULE,
        "D",
        "decision",
        "A choice that the team made, with its reason",
        is_constraint=True,
        brief_field="recent_decisions",
    ),
    Kind(
        "non_goal",
        KindClass.RULE,
        "NG",
        "non-goal",
        "Something that the team will not build",
        is_constraint=True,
        brief_field="build_state.non_goals",
    ),
    Kind(
        "convention",
        KindClass.RULE,
        "C",
        "convention",
        "How things are always done here",
        brief_field="conventions",
    ),
    Kind("skill", KindClass.RULE, "SK", "skill", "A procedure that agents read when they need it"),
    Kind(
        "phase",
        KindClass.PLAN,
        "PH",
        "phase",
        "Where the project stands, in a few words",
        only_one=True,
        plan_field="current_phase",
    ),
    Kind(
        "summary",
        KindClass.PLAN,
        "SUM",
        "summary",
        "What the project is, in a sentence or two",
        only_one=True,
        plan_field="summary",
    ),
    Kind(
        "blocker",
        KindClass.PLAN,
        "B",
        "blocker",
        "What holds up the work",
        plan_field="blockers",
        plan_list=(1, "Blockers"),
        is_told_unreviewed=True,
    ),
    Kind("feature", KindClass.PLAN, "F", "feature", "A larger piece of work, with steps"),
    Kind("ship", KindClass.WORK, "S", "shipped work", "Finished work, with its commits"),
    Kind(
        "handoff",
        KindClass.REPORT,
        "H",
        "handoff",
        "What one session leaves for the next",
        is_told_unreviewed=True,
        has_a_form=False,
    ),
    Kind(
        "note",
        KindClass.REPORT,
        "N",
        "note",
        "A fact that is worth knowing, and binds nobody",
        is_exported=False,
        may_be_personal=True,
    ),
    Kind(
        "attempt",
        KindClass.REPORT,
        "A",
        "attempt",
        "What was tried, and how it went",
        is_told_unreviewed=True,
        is_exported=False,
    ),
    Kind(
        "next_up",
        KindClass.REPORT,
        "NX",
        "next step",
        "One thing to do",
        plan_field="next_up",
        plan_list=(3, "Next up"),
        is_told_unreviewed=True,
    ),
    Kind(
        "in_progress",
        KindClass.REPORT,
        "IP",
        "work in progress",
        "What someone is doing now",
        plan_field="in_progress",
        plan_list=(2, "In progress"),
    ),
    Kind(
        "open_question",
        KindClass.REPORT,
        "Q",
        "open question",
        "What someone must decide",
        plan_field="open_questions",
        plan_list=(4, "Open questions"),
    ),
    Kind(
        "preference",
        KindClass.REPORT,
        "P",
        "preference",
        "How you like agents to work",
        is_exported=False,
        may_be_personal=True,
        has_a_form=False,
    ),
    Kind(
        "spark",
        KindClass.REPORT,
        "SP",
        "idea",
        "Something for later, which agents are not told",
        is_exported=False,
    ),
]

KINDS = {kind.name: kind for kind in _KINDS}
RULES = tuple(kind.name for kind in _KINDS if kind.is_rule)
REPORTS = tuple(kind.name for kind in _KINDS if kind.kind_class is KindClass.REPORT)
CONSTRAINTS = tuple(kind.name for kind in _KINDS if kind.is_constraint)
BRIEFED_RULES = tuple(kind.name for kind in _KINDS if kind.brief_field)  # skills are read on demand
UNREVIEWED_KINDS = tuple(kind.name for kind in _KINDS if kind.is_told_unreviewed)
EXPORTED = tuple(kind.name for kind in _KINDS if kind.is_exported)
PERSONAL = tuple(kind.name for kind in reversed(_KINDS) if kind.may_be_personal)
STEPS = ("next_up", "in_progress")  # one piece of work may be on both lists
PLAN_FIELDS = {kind.name: kind.plan_field for kind in _KINDS if kind.plan_field}
PLAN_LISTS = {
    name: heading
    for (_, heading), name in sorted(
        (kind.plan_list, kind.name) for kind in _KINDS if kind.plan_list
    )
}


def get_kind(name: str) -> Kind:
    try:
        return KINDS[name.strip().lower().replace("-", "_")]
    except KeyError:
        raise Invalid(f"kind must be one of: {', '.join(KINDS)}.", field="kind") from None
