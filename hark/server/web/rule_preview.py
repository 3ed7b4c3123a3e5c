"""What agents would be told of a rule that is still being typed."""

from typing import NamedTuple

from hark.common import limits
from hark.server.projects.models import Project
from hark.server.records.kinds import BRIEFED_RULES
from hark.server.records.models import Record, Revision
from hark.server.records.policy import Acceptance
from hark.server.telling.parts.rules import rule_lines
from hark.server.telling.request import COMPACT
from hark.server.telling.wording import wording_of
from hark.server.web.confirmations import directive_warning
from hark.server.web.record_forms import RecordForm


class Preview(NamedTuple):
    lines: str
    warning: str


def preview_of(form: RecordForm, project: Project, edited: Revision | None) -> Preview | None:
    """`edited` is the revision that the form changes. A new rule, or a successor, has none."""
    if form.kind.name not in BRIEFED_RULES:
        return None
    numbers = project.records.filter(kind=form.kind.name).order_by("-number")
    last = numbers.values_list("number", flat=True)
    rule = Record(
        kind=form.kind.name,
        number=edited.record.number if edited else (last.first() or 0) + 1,
        is_workspace_wide=project.holds_workspace_rules,
        acceptance=Acceptance.ACCEPTED,
    )
    texts = {
        name: str(form[name].value() or "")[: limits.TEXT].strip()
        for name in ("title", "directive", "rationale", "body")
    }
    rule.revision = Revision(record=rule, **texts)
    rule.revision.title = texts["title"] or "…"
    lines = rule_lines(rule, wording_of(rule, reason=COMPACT.reason, with_text=True))
    return Preview(lines, directive_warning(edited, rule.revision) if edited else "")
