"""Keep what a proposal's card says of the rules beside it true, as those rules change."""

from collections.abc import Iterable

from hark.server.core.ledger.gate import HARK_ITSELF, open_gate
from hark.server.projects.models import Project
from hark.server.records.models import Revision
from hark.server.records.search.finding import on_topic_of


def recheck(project: Project, revisions: Iterable[Revision]) -> None:
    """Work out again which rules each proposal bears on, and store what has changed."""
    for revision in revisions:
        if revision.excepted_paths:
            continue
        topic = on_topic_of(project, revision.record.kind, revision.content)
        conflicts = topic.conflicts_of(revision)
        if conflicts == (revision.may_conflict_with, revision.names_rejected_of):
            continue
        with open_gate(project.chain_id, actor=HARK_ITSELF) as gate:
            if current := project.revisions.pending().filter(pk=revision.pk).first():
                current.may_conflict_with, current.names_rejected_of = conflicts
                current.set_urgency()
                current.save(update_fields=["may_conflict_with", "names_rejected_of", "urgency"])
                gate.append("revision.conflicts_checked", current)
