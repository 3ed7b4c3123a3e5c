"""Keep each verdict for the author of what was judged, and list those of one person."""

from datetime import timedelta

from django.db.models import Q, QuerySet

from hark.common.text.plain import excerpt
from hark.server.accounts.actor import Actor
from hark.server.core import clock
from hark.server.projects.access import list_with_workspace_rules
from hark.server.projects.models import State
from hark.server.records.fields import FIELDS
from hark.server.records.models import Record, Revision, Verdict
from hark.server.records.models.verdicts import STILL_HOLDS
from hark.server.records.reading.remarks import remarks_on

SHOWN_FOR = timedelta(days=14)


def tell(
    actor: Actor,
    position: int,
    kind: Verdict.Kind,
    judged: Revision,
    comment: str,
    *,
    outcome: Revision | None = None,
) -> None:
    """Store a verdict for the author, under the gate. `outcome` is what the reviewer wrote."""
    is_own = judged.is_by(actor)
    is_nobodys = judged.is_draft or judged.is_imported or judged.first_author != judged.service
    author_knows = is_own and not judged.by_agent
    is_a_request = kind == Verdict.Kind.CHANGES_REQUESTED
    if judged.record.is_personal or not judged.has_its_author:
        return
    if (is_nobodys or author_knows) and not is_a_request:
        return
    Verdict.objects.create(
        project_id=judged.project_id,
        user_id=judged.author_id,
        service=judged.service,
        revision=outcome or judged,
        position=position,
        kind=kind,
        by=actor.name,
        is_own=is_own,
        comment=comment,
        client=judged.client,
    )


def tell_of_an_edit(actor: Actor, position: int, judged: Revision, edited: Revision) -> None:
    changed = edited.content.changed_from(judged.content)
    edits = []
    for name, field in FIELDS.items():
        if name in changed:
            value = getattr(edited, name)
            text = "; ".join(field.lines(value)) if value else ""
            edits.append(f"{field.agent_label or field.label}: {excerpt(text, 300) or 'removed'}")
    if edits:
        tell(actor, position, Verdict.Kind.EDITED, judged, " | ".join(edits), outcome=edited)


def tell_of_restored(record: Record) -> None:
    """Tell whoever restored the project of the changes that their agents were asked for."""
    pending = record.pending
    if pending and pending.requested_changes and pending.has_its_author:
        [remark] = remarks_on(record.revisions.filter(pk=pending.pk))
        Verdict.objects.create(
            project_id=record.project_id,
            user_id=pending.author_id,
            revision=pending,
            position=record.changes.latest("position").position,
            kind=remark.kind,
            by=remark.by,
            comment=remark.comment,
        )


def on_proposals_of(actor: Actor) -> QuerySet[Verdict]:
    """Return others' recent verdicts on a person's proposals, and all requests for changes."""
    verdicts = Verdict.objects.filter(
        STILL_HOLDS,
        Q(kind=Verdict.Kind.CHANGES_REQUESTED) | Q(at__gt=clock.now() - SHOWN_FOR),
        user=actor.user,
        service="",
        is_own=False,
        project__in=list_with_workspace_rules(actor).filter(state=State.ACTIVE),
    )
    return verdicts.select_related("revision__record__project").order_by("-at")


def to_revise(actor: Actor) -> QuerySet[Verdict]:
    """Return the requests for changes that wait on the person, and not on their agents."""
    asked = on_proposals_of(actor).filter(kind=Verdict.Kind.CHANGES_REQUESTED)
    return asked.filter(revision__by_agent=False)
