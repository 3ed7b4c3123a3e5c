"""What has changed since a session was last told: rules, and verdicts on its author's proposals."""

from django.db import transaction
from django.db.models import QuerySet

from hark.briefs import verdicts
from hark.briefs.cache import ledger_head
from hark.briefs.entries import verdict_line
from hark.briefs.telling import tell
from hark.lib.compiled_queries import Param, compiled_query
from hark.projects.access import Access
from hark.records.kinds import RULES
from hark.records.models import Applicability, Record, SharedChange
from hark.records.policy import APPROVED
from hark.records.reach import Reach, reach_of
from hark.records.reading.present import label
from hark.text.for_agents import inline, quoted
from hark.text.sentences import cut_at_a_word
from hark.work.models import Door, Session
from hark.work.sessions import receipts

MOST = 5  # each of verdicts and of rules
READ = 200


def take_news(access: Access, session: Session) -> list[str]:
    """Each line is given once."""
    since = session.told_position
    head = ledger_head(chain=access.project.chain_id)[0][1]
    if since is None:  # it has had no brief, from which anything could differ
        Session.objects.filter(pk=session.pk, told_position=None).update(told_position=head)
        return []
    if since == head:
        said, changed = verdicts.on_workspace_rules(access), []
    else:
        said = verdicts.own_verdicts(access, after=since)
        changed = _changed(project=access.project.pk, since=since, head=head)
        changed += _shared_changes(access, since)
    said = [each for each in said if verdicts.is_news(each, after=since)]
    if not (said or changed):
        return []

    reach = reach_of(access.project, session.repo)
    said = [each for each in said if each.told_in != session.pk]
    rules = _untold(reach, session, since, changed)
    lines = [verdict_line(verdicts.told(access, each)) for each in said[:MOST]]
    lines += [_line(reach, each) for each in rules[:MOST]]
    if more := len(said[MOST:]) + len(rules[MOST:]):
        lines.append(f"[Decided] {more} more rules or verdicts are new. Call get_agent_brief.")
    in_force = [each for each in rules[:MOST] if each.is_in_force and reach.holds(each)]
    served = [each.revision_id for each in in_force]
    served += filter(None, map(verdicts.revision_to_build_on, said[:MOST]))
    with transaction.atomic():
        if not Session.objects.filter(pk=session.pk, told_position=since).update(
            told_position=head
        ):
            return []  # another call of this session has it
        verdicts.mark_told(session, said[:MOST])
        if served:
            receipts.leave_receipt(session, Door.NEWS, served, rules=[each.pk for each in in_force])
    return lines


def _shared_changes(access: Access, since: int) -> list[Record]:
    if access.project.reach_position <= since:
        return []
    changes = SharedChange.objects.filter(project=access.project, position__gt=since)
    rules = Record.objects.filter(pk__in=changes.values("rule"), acceptance__in=APPROVED)
    return list(rules.select_related("revision").order_by("-changed_position")[:READ])


def _untold(reach: Reach, session: Session, since: int, changed: list[Record]) -> list[Record]:
    """Those in force that no call has told since, and those that held and no longer do."""
    left = list(session.receipts.values_list("at", "revisions", "listed")) if changed else []

    def is_news(rule: Record) -> bool:
        if not reach.holds(rule) or (rule.is_workspace_wide and not rule.is_in_force):
            return rule.is_workspace_wide
        if rule.is_in_force:
            pk = str(rule.revision_id)
            decided_at = rule.revision.decided_at
            return not any(
                pk in served and pk not in listed and decided_at and at >= decided_at
                for at, served, listed in left
            ) or _has_come_back(rule)
        then = rule.changes.filter(position__lte=since).order_by("position").last()
        held = then and then.acceptance in APPROVED and then.applicability == Applicability.CURRENT
        was_told = any(str(rule.revision_id) in served for _, served, _ in left)
        return bool(held) or (was_told and _held_after(rule, since))

    return list(filter(is_news, changed))


def _has_come_back(rule: Record) -> bool:
    """Whether an undo has put this text in force again, and not merely reopened a proposal."""
    last, *earlier = rule.changes.order_by("-position")[:2]
    was_so = any(
        (each.shown, each.applicability) == (last.shown, last.applicability) for each in earlier
    )
    return last.verb in ("undone", "reinstated") and not was_so


def _held_after(rule: Record, position: int) -> bool:
    """A session is served proposals too, and one of those has never held."""
    changes = rule.changes.filter(position__gt=position, acceptance__in=APPROVED)
    return changes.filter(applicability=Applicability.CURRENT).exists()


def _line(reach: Reach, rule: Record) -> str:
    head = f"[{label(rule)}] {rule.ref}"
    title = cut_at_a_word(rule.revision.title, 160)
    if not reach.holds(rule):
        return f"{head} no longer holds in this project: {quoted(title)}"
    if rule.is_in_force:
        what = "is now in force" if rule.revision.base_id is None else "has changed"
        said = [f"{head} {what}: {inline(title)}", *map(str.strip, tell(rule).lines())]
        return " | ".join(said)
    if rule.was_approved:
        return f"{head} no longer holds ({rule.fate}): {quoted(title)}"
    return f"{head} no longer holds: its acceptance was undone."


@compiled_query
def _changed(project: Param, since: Param, head: Param) -> QuerySet[Record]:
    rules = Record.objects.filter(
        project=project, kind__in=RULES, changed_position__gt=since, changed_position__lte=head
    )
    return rules.select_related("revision").order_by("-changed_position")[:READ]
