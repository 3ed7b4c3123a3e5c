"""One verdict on all that a commit changed, but for what is reviewed alone."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q, QuerySet

from hark.common import limits
from hark.common.digests import digest
from hark.common.errors import Conflict
from hark.server.accounts.actor import Actor, Right
from hark.server.projects.access import access_to
from hark.server.records.models import Record, Revision
from hark.server.records.policy import Acceptance
from hark.server.records.review import inbox
from hark.server.repos.models import Commit, Publication
from hark.server.transfer.imports import accepting
from hark.server.transfer.imports.models import Batch, Item

_WROTE_A_PROPOSAL = Q(
    batch__way=Batch.Way.COMMIT,
    outcome__in=[Item.Outcome.NEW, Item.Outcome.REVISED, Item.Outcome.REMOVED],
    revision__state=Acceptance.PROPOSED,
)
_IS_JUDGED_TOGETHER = accepting.IS_HISTORY | Q(source_status="accepted", doubt="")


@dataclass(frozen=True)
class Merge:
    """The commit that a proposal comes from."""

    commit: Commit
    pull_request: Publication | None


@dataclass(frozen=True)
class CommitCard:
    """What the queue shows in place of the proposals that one commit's batch accepts."""

    batch: Batch
    revisions: list[Revision]

    @property
    def pk(self) -> str:
        """Return an id that changes whenever the card's proposals do."""
        return digest([revision.pk for revision in self.revisions])[:32]

    @property
    def shown_beside(self) -> str:
        ids = [f"{revision.pk} {revision.shown_beside}" for revision in self.revisions]
        return " ".join(dict.fromkeys(" ".join(ids).split()))


def attach_sources(revisions: Sequence[Revision]) -> None:
    """Give each proposal from a commit that commit, and the item that says what became of it."""
    followed = [revision for revision in revisions if revision.source_commit]
    if not followed:
        return
    projects = {revision.project_id for revision in followed}
    shas = {revision.source_commit for revision in followed}
    commits = Commit.objects.filter(repository__project__in=projects, sha__in=shas)
    merged = Publication.objects.filter(repository__project__in=projects, merge_sha__in=shas)
    pull_requests = {request.merge_sha: request for request in merged}
    merges = {commit.sha: Merge(commit, pull_requests.get(commit.sha)) for commit in commits}
    items = Item.objects.filter(_WROTE_A_PROPOSAL, revision__in=followed).defer("found")
    by_revision = {item.revision_id: item for item in items}
    for revision in followed:
        revision.merge = merges.get(revision.source_commit)
        revision.import_item = by_revision.get(revision.pk)


def commit_cards(revisions: Sequence[Revision]) -> dict[UUID, CommitCard]:
    """Map those of the revisions that are judged with their commit to that commit's card."""
    followed = [revision for revision in revisions if revision.source_commit]
    if not followed:
        return {}
    batches = _together().filter(revision__in=followed).values_list("batch", flat=True)
    ids: dict[Batch, list[UUID]] = defaultdict(list)
    for item in _together().filter(batch__in=batches).select_related("batch__project"):
        ids[item.batch] += filter(None, [item.revision_id])
    cards: dict[UUID, CommitCard] = {}
    for batch, members in ids.items():
        shown = inbox.attach_conflicts(inbox.read_pending(members[: limits.LIST_ITEMS]))
        attach_sources(shown)
        cards |= dict.fromkeys(members, CommitCard(batch, shown))
    return cards


def _together() -> QuerySet[Item]:
    return Item.objects.filter(_WROTE_A_PROPOSAL, _IS_JUDGED_TOGETHER).defer("found").oldest_first()


def accept(actor: Actor, record: Record, *, revision: int, beside: Collection[str]) -> None:
    """Accept one of a commit's proposals as its card showed it, which may file it as history."""
    with (
        inbox.keeping_cards_true(actor, record),
        access_to(actor, record.project).gate(Right.REVIEW) as gate,
    ):
        items = _together().filter(revision__record=record, revision__number=revision)
        if (item := items.first()) is None:
            raise Conflict(f"{record.ref} has changed or been judged meanwhile.")
        accepting.apply_item(gate, actor, item, set(beside))
