"""Turn records, verdicts and warnings into the items that `common.selection` chooses from."""

from collections.abc import Mapping

from django.db.models import Min

from hark.common.selection import Item
from hark.common.text.for_agents import quoted
from hark.common.text.mentions import name_terms, telling_terms
from hark.common.text.sentences import cut_at_a_word, shorten
from hark.server.projects.access import Access
from hark.server.projects.models import Project
from hark.server.records.kinds import CONSTRAINTS
from hark.server.records.models import Applicability, Change, HandoffLine, Record, Revision, Verdict
from hark.server.records.policy import APPROVED
from hark.server.records.reading.lines import record_line, warning_line
from hark.server.records.reading.present import label
from hark.server.repos.names import shown_name
from hark.server.telling import verdicts
from hark.server.telling.entries import verdict_line
from hark.server.telling.parts.reports import report_item
from hark.server.telling.request import COMPACT
from hark.server.telling.wording import SOURCE_CHANGED, wording_of
from hark.server.work.sessions.receipts import Telling, What

MAX_REASON = 200  # characters
UNREVIEWED_NOTE = (
    "proposed from your user's earlier conversation and not yet reviewed; "
    "ask them before you go against it"
)


def rule_item(record: Record, position: int) -> Item:
    """Word a rule in force, or a failed attempt."""
    revision = record.revision
    what = "Failed attempt" if record.kind == "attempt" else record.spec.noun.capitalize()
    what = f"Workspace {what.lower()}" if record.is_workspace_wide else what
    lines = [record_line(record, f"{what}: {revision.title}")]
    if record.source_changed:
        lines[0] += f" ({SOURCE_CHANGED})"
    if revision.do_instead:
        lines.append(f"  Instead: {quoted(cut_at_a_word(revision.do_instead, 300))}")
    elif record.kind == "attempt" and (reason := revision.rationale or revision.body):
        lines.append(f"  Why: {quoted(shorten(reason, 300))}")
    else:
        lines += wording_of(record, reason=0 if record.kind == "skill" else MAX_REASON).lines()
    item = Item(
        kind="attempt" if record.kind == "attempt" else "rule",
        ref=record.ref,
        key=Telling.of(record).key,
        line="\n".join(lines),
        position=position,
    )
    if revision.scope_paths and record.kind != "skill":  # a skill is named, and read on demand
        item["paths"] = revision.scope_paths
    if revision.checks:
        item["checks"] = revision.scoped_checks
    elif revision.scope_paths and record.kind in CONSTRAINTS:
        item["guards"] = True
    return _with_repos(item, record)


def withdrawal_items(positions: Mapping[Record, int]) -> list[Item]:
    """Word the rules that were once in force. `positions` has the last change of each."""
    if not positions:
        return []
    in_force = Change.objects.filter(
        record__in=positions, acceptance__in=APPROVED, applicability=Applicability.CURRENT
    )
    began = dict(in_force.values_list("record").annotate(Min("position")).order_by())
    return [
        _withdrawal_item(rule, position, began[rule.pk])
        for rule, position in positions.items()
        if rule.pk in began
    ]


def _withdrawal_item(rule: Record, position: int, began: int) -> Item:
    title = quoted(cut_at_a_word(rule.revision.title, 160))
    if rule.is_in_force:  # the project is excepted from it
        why = f" in this project: {title}"
    else:
        why = f" ({rule.fate}): {title}" if rule.was_approved else ": its acceptance was undone."
    item = Item(
        kind="withdrawal",
        ref=rule.ref,
        key=Telling(rule.pk, rule.revision_id, What.WITHDRAWAL).key,
        line=f"- [{label(rule)}] {rule.ref} no longer holds{why}",
        position=position,
        began=0 if rule.is_workspace_wide else began,  # the workspace has another ledger
    )
    return _with_repos(item, rule)


def elsewhere_item(project: Project, rule: Record, position: int) -> Item:
    """Word a rule in force for the repositories where it does not hold, in case it once did."""
    names = " and ".join(shown_name(project, key) for key in rule.repos or [])
    title = quoted(cut_at_a_word(rule.revision.title, 160))
    return Item(
        kind="withdrawal",
        ref=rule.ref,
        key=Telling(rule.pk, rule.revision_id, What.WITHDRAWAL).key,
        line=f"- [{label(rule)}] {rule.ref} now holds only in {names}: {title}",
        position=position,
        began=position,  # so it is news only to a conversation that was told the rule
    )


def mention_item(record: Record) -> Item:
    revision = record.revision
    status = f" ({revision.feature_status.replace('_', ' ')})" if revision.feature_status else ""
    text = f"{record.spec.noun.capitalize()}: {cut_at_a_word(revision.title, 160)}{status}"
    item = Item(
        kind="mention",
        ref=record.ref,
        key=Telling.of(record, in_full=False).key,
        line=record_line(record, text),
        terms=name_terms(revision.title),
        paths=revision.scope_paths,
    )
    return _with_repos(item, record)


def warning_item(project: Project, warning: HandoffLine) -> Item:
    text = cut_at_a_word(warning.text, 200)
    return Item(
        kind="warning",
        ref=warning.ref,
        key=Telling.of_warning(warning.handoff, warning.number).key,
        line=warning_line(warning, text, shown_name(project, warning.repo)),
        terms=warning.terms.split(),
    )


def unreviewed_attempt_item(attempt: Record) -> Item:
    """Word a failed attempt that nobody has reviewed. Like a warning, it is only a report."""
    item = Item(
        kind="warning",
        ref=attempt.ref,
        key=Telling.of(attempt).key,
        line=report_item(attempt, COMPACT).line,
        terms=name_terms(attempt.revision.title),
    )
    return _with_repos(item, attempt)


def proposal_item(revision: Revision) -> Item:
    """Word a new rule that awaits review. It brings no checks, since those do not bind yet."""
    record = revision.record
    what = f"{record.spec.noun.capitalize()}: {quoted(proposal_text(revision))}"
    item = Item(
        kind="proposal",
        ref=record.ref,
        key=Telling.of_proposal(revision).key,
        line=f"- [{label(record)}] {record.ref} {what} ({UNREVIEWED_NOTE})",
        terms=telling_terms(" ".join([revision.title, revision.directive, *revision.keywords])),
        paths=revision.scope_paths,
    )
    return _with_repos(item, record)


def proposal_text(revision: Revision) -> str:
    return revision.directive or revision.title


def verdict_item(access: Access, verdict: Verdict) -> Item:
    return Item(
        kind="verdict",
        ref=verdict.revision.record.ref,
        key=Telling.of_verdict(verdict).key,
        line=f"- {verdict_line(verdicts.json_for_author(access, verdict))}",
    )


def _with_repos(item: Item, record: Record) -> Item:
    if record.repos:
        item["repos"] = record.repos
    return item
