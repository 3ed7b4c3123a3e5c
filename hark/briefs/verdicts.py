"""Tell an author's agents what people did to its proposals."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Case, QuerySet, When

from hark.briefs.budget import Item, JsonValue, Part
from hark.briefs.entries import verdict_line
from hark.briefs.loader import RecordLoader
from hark.lib.compiled_queries import Param, compiled_query
from hark.projects.access import Access
from hark.records.models import Verdict
from hark.records.models.verdicts import STILL_HOLDS
from hark.records.reach import reach_of
from hark.records.reading.remarks import COMMENT, VerdictJSON, verdict_json
from hark.text import mentions
from hark.text.words import terms
from hark.work.models import Session

SECTION = "Verdicts on your proposals"
READ = 60
TOLD_AGAIN = 2
_COLUMNS = [
    *("position", "kind", "by", "comment", "told_in"),
    *(
        f"revision__{name}"
        for name in ("number", "title", "directive", "state", "base", "finishes")
    ),
    *(
        f"revision__record__{name}"
        for name in ("kind", "number", "is_personal", "is_workspace_wide")
    ),
]


def own_verdicts(access: Access, *, after: int = 0) -> list[Verdict]:
    """Those that await a revision, and then the newest."""
    actor = access.actor
    whose = {"user": actor.user.pk, "service": actor.service}
    return _holding(project=access.project.pk, after=after, **whose) + on_workspace_rules(access)


def on_workspace_rules(access: Access) -> list[Verdict]:
    """Their positions are of another ledger, so one is news for as long as nobody was told."""
    actor = access.actor
    shared = None if actor.only_project else reach_of(access.project).shared
    whose = {"user": actor.user.pk, "service": actor.service}
    return _holding(project=shared.pk, after=0, **whose) if shared else []


def is_news(verdict: Verdict, *, after: int) -> bool:
    is_shared = verdict.revision.record.is_workspace_wide
    return verdict.told_in is None if is_shared else verdict.position > after


def told(access: Access, verdict: Verdict, *, limit: int = COMMENT) -> VerdictJSON:
    value = verdict_json(access.project, verdict, limit=limit)
    if verdict.awaits_a_revision:
        call = f"revises={value['ref']} base_revision={verdict.revision.number}"
        value["note"] = f"Revise it: add_journal_entry {call}."
    return value


def mark_told(session: Session, verdicts: Iterable[Verdict]) -> None:
    if untold := [each.pk for each in verdicts if each.told_in is None]:
        Verdict.objects.filter(pk__in=untold, told_in=None).update(told_in=session.pk)


def revision_to_build_on(verdict: Verdict) -> UUID | None:
    return verdict.revision_id if verdict.awaits_a_revision else None


def verdicts_part(loader: RecordLoader) -> Part:
    every = own_verdicts(loader.access)
    session = loader.session
    forgotten = session.pk if session and loader.request.mode == "recap" else None
    due = [each for each in every if each.awaits_a_revision or each.told_in in (None, forgotten)]
    due.sort(key=lambda each: (not each.comment, each.told_in is not None))
    chosen = [*due, *_bearing(loader, [each for each in every if each not in due])]
    return Part(
        name="verdicts",
        share=14,
        items=[_item(loader, each) for each in chosen[: loader.sizes.listed]],
        total=len(chosen),
        read_with="get_agent_brief depth=full",
        essential=min(len(chosen), 3),
    )


def _bearing(loader: RecordLoader, verdicts: list[Verdict]) -> list[Verdict]:
    """Those that the task, or what the shown handoff says comes next, is about."""
    if not verdicts:
        return []
    handoffs = [each.revision for each in loader.shown_handoffs]
    ahead = "\n".join([loader.request.task, *(each.whats_next for each in handoffs)])
    behind = "\n".join(f"{each.body}\n{each.watch_out_for}" for each in handoffs)
    ahead, behind = ahead[: mentions.TASK_READ], behind[: mentions.TASK_READ]
    refs = {word.strip(".,:;()") for word in f"{ahead} {behind}".upper().split()}
    topics = [
        mentions.name_terms(f"{each.revision.title}\n{each.revision.directive}")
        for each in verdicts
    ]
    done = set(terms(behind))
    places = [at for at, each in enumerate(verdicts) if each.revision.record.ref in refs]
    places += mentions.bearing_on(loader.words | set(terms(ahead)), topics)
    places += [at for at, topic in enumerate(topics) if len(done.intersection(topic)) > 1]
    return [verdicts[at] for at in dict.fromkeys(places)][:TOLD_AGAIN]


def _item(loader: RecordLoader, verdict: Verdict) -> Item:
    value = told(loader.access, verdict, limit=loader.sizes.line * 3)
    return Item(
        section=SECTION,
        line=f"- {verdict_line(value)}",
        json_values=[JsonValue("verdicts", value)],
        revision=revision_to_build_on(verdict),
        verdict=verdict,
    )


@compiled_query
def _holding(project: Param, user: Param, service: Param, after: Param) -> QuerySet[Verdict]:
    own = Verdict.objects.filter(
        STILL_HOLDS, project=project, user=user, service=service, position__gt=after
    )
    waits = Case(When(kind=Verdict.Kind.CHANGES_REQUESTED, then=0), default=1)
    whole = own.select_related("revision__record").only(*_COLUMNS)
    return whole.order_by(waits, "-position")[:READ]
