"""What a tool's result carries besides: verdicts, and rules that have changed since the brief."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from hark.common.selection import Item, Moment, select
from hark.common.text.for_agents import inline
from hark.common.text.sentences import cut_at_a_word
from hark.server.core.fast import Param, compiled_query
from hark.server.core.ledger.cache import ledger_head
from hark.server.projects.access import Access
from hark.server.records.kinds import RULES
from hark.server.records.models import Record, SharedChange
from hark.server.records.reach import reach_of
from hark.server.records.reading.present import label
from hark.server.telling import items, verdicts
from hark.server.telling.wording import wording_of
from hark.server.work.models import Session, Told, client_key
from hark.server.work.sessions import lifecycle, receipts
from hark.server.work.sessions.receipts import Telling, What

MAX_CHANGES_READ = 200


def take_news(access: Access, session: Session) -> list[str]:
    """Return the lines that are news to the session, and note that it has been told them."""
    since = session.told_position
    head = ledger_head(chain=access.project.chain_id)[0][1]
    changed: dict[Record, int] = {}
    if since is None:  # it has had no brief, from which a rule could differ
        judged = verdicts.own_verdicts(access)
    elif since == head:
        judged = verdicts.on_workspace_rules(access)
    else:
        judged = verdicts.own_verdicts(access, after=since)
        changed = _changed_rules(access, since, head)
    due = verdicts.due_to(judged, [session.client_key])
    if not (due or changed or since is None):
        return []
    candidates = [items.verdict_item(access, verdict) for verdict in due]
    candidates += _items_of(access, session, changed)
    told = _told_of(session, changed)
    groups = select(candidates, Moment("result", since or 0), told)
    news = [item for group in groups for item in group.items]
    # No brief tells a withdrawal, so one that was left out must come with the next result.
    for item in candidates:
        is_owed = item["kind"] == "withdrawal" and told.get(item["ref"]) not in (None, item["key"])
        if is_owed and item not in news:
            head = min(head, item["position"] - 1)
    with transaction.atomic():
        unchanged = Session.objects.filter(pk=session.pk, told_position=since)
        if not unchanged.update(told_position=head):
            return []  # another call of this session has it
        if news:
            receipts.note_keys(session, "news", [item["key"] for item in news])
    lines = [item["line"].removeprefix("- ") for item in news]
    if more := sum(group.left_out for group in groups):
        lines.append(
            f"[Decided] {more} more rules or verdicts are new. Call get_agent_brief with your task."
        )
    return lines


def take_verdicts(access: Access) -> list[str]:
    """Return the news for a caller that has no session. One is stored only to hold the receipt."""
    client = client_key(access.actor.client)
    if not (
        access.project.is_ordinary and verdicts.due_to(verdicts.own_verdicts(access), [client])
    ):
        return []
    return take_news(access, lifecycle.closed_session(access))


def _changed_rules(access: Access, since: int, head: int) -> dict[Record, int]:
    """Map each rule that has changed to the position of that change in this project's ledger."""
    rules = _changed(project=access.project.pk, since=since, head=head)
    changed = {rule: rule.changed_position for rule in rules}
    if access.project.reach_position > since:
        shared = SharedChange.objects.filter(project=access.project, position__gt=since)
        newest = shared.select_related("rule__revision").order_by("-position")[:MAX_CHANGES_READ]
        changed |= {change.rule: change.position for change in newest}
    return changed


def _items_of(access: Access, session: Session, changed: dict[Record, int]) -> list[Item]:
    reach = reach_of(access.project, session.repo)
    in_force = []
    withdrawn = {}
    for rule, position in changed.items():
        if rule.is_in_force and reach.holds(rule):
            in_force.append(items.rule_item(rule, position) | {"line": _line(rule)})
        elif reach.holds(rule) or rule.is_workspace_wide:
            withdrawn[rule] = position
        elif rule.is_in_force:
            in_force.append(items.elsewhere_item(access.project, rule, position))
    return in_force + items.withdrawal_items(withdrawn)


def _told_of(session: Session, rules: Iterable[Record]) -> dict[str, str]:
    """Return what the session was last told of these rules, as `common.selection.Told`."""
    refs = {rule.pk: rule.ref for rule in rules}
    rows = Told.objects.of_session(session).filter(
        record__in=refs, what__in=[What.RULE, What.WITHDRAWAL]
    )
    told: dict[str, str] = {}
    columns = rows.values_list("record", "revision", "what", "in_full", "number")
    for telling in (Telling(*row) for row in columns):
        # A title in a list takes nothing away from having been told the whole.
        is_a_title = telling.what == What.RULE and not telling.in_full
        if not is_a_title or told.get(refs[telling.record]) != str(telling.revision):
            told[refs[telling.record]] = telling.key
    return told


def _line(rule: Record) -> str:
    what = "is now in force" if rule.revision.base_id is None else "has changed"
    title = inline(cut_at_a_word(rule.revision.title, 160))
    details = map(str.strip, wording_of(rule).lines())
    return " | ".join([f"[{label(rule)}] {rule.ref} {what}: {title}", *details])


@compiled_query
def _changed(project: Param, since: Param, head: Param) -> QuerySet[Record]:
    rules = Record.objects.filter(
        project=project, kind__in=RULES, changed_position__gt=since, changed_position__lte=head
    )
    return rules.select_related("revision").order_by("-changed_position")[:MAX_CHANGES_READ]
