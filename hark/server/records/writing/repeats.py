"""Find the revision that a write would only repeat."""

from datetime import timedelta

from django.db.models import QuerySet

from hark.server.core import clock
from hark.server.core.fast import Param, compiled_query
from hark.server.projects.access import Access
from hark.server.records.models import Record, Revision, Unjudged
from hark.server.records.policy import Acceptance
from hark.server.records.writing.request import Origin, WriteRequest

RETRY_WITHIN = timedelta(minutes=10)


def find_repeat(
    access: Access,
    origin: Origin,
    request: WriteRequest,
    record: Record | None,
    fingerprint: str,
    *,
    counts_refused: bool,
) -> Revision | None:
    """Return the pending, rejected or in-force revision that already says this, if any."""
    is_new_handoff = request.kind.name == "handoff" and not (record or request.imported)

    def is_repeated(revision: Revision) -> bool:
        is_erased = revision.record.is_erased
        was_refused = is_erased or revision.state == Acceptance.REJECTED
        if not (_is_live(revision) or (counts_refused and was_refused)):
            return False
        if record and revision.record != record:
            return False
        if not record and revision.record.tied_to_id != request.tied_to:
            return False
        if not record and is_erased:  # only its fingerprint is left to compare
            return True
        if is_new_handoff and not _is_a_retry_of(revision, access, origin):
            return False
        if request.revises:  # an edit by ref may change only punctuation
            return revision.content == request.content
        return revision.content.agrees_with(request.content, is_by_key=bool(record))

    repeats = filter(is_repeated, _with_text(project=access.project.pk, fingerprint=fingerprint))
    return min(repeats, key=lambda revision: revision.state == Acceptance.REJECTED, default=None)


def _is_a_retry_of(handoff: Revision, access: Access, origin: Origin) -> bool:
    """Whether this call retries the handoff. Two sessions may well end with the same words."""
    if origin.session_id and origin.session_id == handoff.session_id:
        return True
    # A retry that names no session joins whichever one is left open, so that tells nothing.
    actor = access.actor
    is_the_callers = handoff.is_by(actor) and handoff.client == actor.client
    is_recent = handoff.created_at > clock.now() - RETRY_WITHIN
    if origin.names_its_session or not (is_the_callers and is_recent):
        return False
    since = access.project.records.filter(kind="handoff", number__gt=handoff.record.number)
    return not since.filter(
        revision__author=handoff.author_id, revision__client=handoff.client
    ).exists()


@compiled_query
def _with_text(project: Param, fingerprint: Param) -> QuerySet[Revision]:
    revisions = Revision.objects.filter(project=project, fingerprint=fingerprint)
    return revisions.select_related("record").order_by("-created_at", "-number")


def _is_live(revision: Revision) -> bool:
    if revision.state == Acceptance.PROPOSED:
        return not revision.is_draft
    record = revision.record
    if revision.state == Unjudged.REPLACED:  # a proposal stays while it is reported done
        return not (record.was_approved or revision.retires) and record.is_reported_done
    return record.is_in_force and record.revision_id == revision.pk
