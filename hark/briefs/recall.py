"""What hooks keep on a developer's machine, so that they match prompts and paths there."""

from collections import Counter
from typing import NotRequired

from typing_extensions import TypedDict

from hark.accounts.actor import Right
from hark.briefs.telling import tell
from hark.checks.definition import Check
from hark.formats.documents.places import record_number
from hark.projects.access import Access
from hark.projects.models import Project
from hark.records import visibility
from hark.records.kinds import CONSTRAINTS, RULES
from hark.records.models import Applicability, IndexSize, Record, SharedChange, WordCount
from hark.records.policy import APPROVED
from hark.records.reach import Reach, keys_in, reach_of
from hark.records.reading.lines import record_line
from hark.records.reading.positions import last_changed
from hark.repos.names import has_several, repos_of
from hark.text.for_agents import quoted
from hark.text.sentences import cut_at_a_word, shorten

KINDS = (*RULES, "attempt")
WITHDRAWALS = 200
REASON = 200
# Characters of a record's terms, besides its title and keywords. Each prompt reads them all.
LEAST_TEXT = 1_500
MOST_TEXT = 4_000
ALL_TEXT = 600_000


class RecalledJSON(TypedDict):
    ref: str
    revision: str
    is_rule: bool
    position: int
    line: str
    guards: list[str]
    terms: tuple[str, str, str]
    checks: NotRequired[list[Check]]
    repos: NotRequired[list[str]]  # the keys of the only ones that it holds in


class WithdrawnJSON(TypedDict):
    position: int
    line: str
    repos: NotRequired[list[str]]


class RepoJSON(TypedDict):
    key: str
    name: str
    remote: str


class RecallJSON(TypedDict):
    position: int
    erased: int  # the ledger position of the last erasure
    repos: list[RepoJSON]
    items: list[RecalledJSON]
    withdrawn: list[WithdrawnJSON]
    cited_as: dict[str, dict[str, str]]
    records: int
    average_length: float
    frequency: dict[str, int]


def recall_position(access: Access) -> int:
    """The ledger position at which anything that hooks recall last changed."""
    access.require(Right.READ)
    project = access.project
    return max(*last_changed(project, KINDS), project.reach_position, project.erased_position)


def get_recall(access: Access, *, everywhere: bool) -> RecallJSON:
    """For the primary repository or, for a client that can tell them apart, for all."""
    project = access.project
    position = recall_position(access)  # first, so that a change meanwhile is fetched again
    reach = reach_of(project, None if everywhere else "")
    changes = SharedChange.objects.filter(project=project).values_list("rule", "position")
    shared_at = dict(changes) if reach.shared else {}

    def changed_at(record: Record) -> int:
        return shared_at.get(record.pk, 0) if record.is_workspace_wide else record.changed_position

    records = reach.in_force().prefetch_related(None).filter(kind__in=KINDS).exclude(brief_group="")
    records = records.select_related("search_entry").order_by("kind", "-number")
    text_kept = min(max(ALL_TEXT // (len(records) or 1), LEAST_TEXT), MOST_TEXT)
    items = [_item(each, changed_at(each), text_kept) for each in records]
    used = {term for item in items for terms in item["terms"] for term in terms.split()}
    counts = Counter[str]()
    for term, holders in WordCount.objects.filter(project__in=reach.projects).values_list(
        "term", "records"
    ):
        counts[term] += holders if term in used else 0
    sizes = list(IndexSize.objects.filter(project__in=reach.projects))
    size = sum(each.records for each in sizes)
    return RecallJSON(
        position=position,
        erased=project.erased_position,
        repos=repos_json(reach),
        items=items,
        withdrawn=[_withdrawal(each, changed_at(each)) for each in _gone(reach)],
        cited_as=_other_names(project),
        records=size,
        average_length=sum(each.terms for each in sizes) / max(size, 1),
        frequency={term: holders for term, holders in counts.items() if holders > 1},
    )


def repos_json(reach: Reach) -> list[RepoJSON]:
    """Empty where a hook has no choice to make."""
    repos = repos_of(reach.project) if reach.repo is None and has_several(reach.project) else []
    return [RepoJSON(key=each.key, name=each.name, remote=each.remote) for each in repos]


def _gone(reach: Reach) -> list[Record]:
    rules = visibility.whole(reach.records()).filter(kind__in=RULES, acceptance__in=APPROVED)
    gone = rules.exclude(applicability=Applicability.CURRENT).order_by("-changed_position")
    excepted = visibility.whole(
        Record.objects.filter(pk__in=reach.excepted, acceptance__in=APPROVED)
    )
    return [
        *gone.filter(is_workspace_wide=False)[:WITHDRAWALS],
        *gone.filter(is_workspace_wide=True)[: WITHDRAWALS if reach.shared else 0],
        *excepted,
    ]


def _item(record: Record, position: int, text_kept: int) -> RecalledJSON:
    revision = record.revision
    entry = record.search_entry
    what = "Failed attempt" if record.kind == "attempt" else record.spec.noun.capitalize()
    what = f"Workspace {what.lower()}" if record.is_workspace_wide else what
    line = record_line(record, f"{what}: {revision.title}")
    if revision.do_instead:
        line += f"\n  Instead: {quoted(cut_at_a_word(revision.do_instead, 300))}"
    elif record.kind == "attempt" and (reason := revision.rationale or revision.body):
        line += f"\n  Why: {quoted(shorten(reason, 300))}"
    else:
        line = "\n".join(
            [line, *tell(record, reason=0 if record.kind == "skill" else REASON).lines()]
        )
    item = RecalledJSON(
        ref=record.ref,
        revision=str(revision.pk),
        is_rule=record.spec.is_rule,
        position=position,
        line=line,
        guards=revision.scope_paths if record.kind in CONSTRAINTS else [],
        terms=(entry.title, entry.cues, entry.text[:text_kept]),
    )
    if revision.checks:
        item["checks"] = revision.scoped_checks
    if record.repos:
        item["repos"] = keys_in(record.repos)
    return item


def _other_names(project: Project) -> dict[str, dict[str, str]]:
    """For a name that code may cite, such as ADR-38, and the file that it is from: a ref.

    A superseded rule's names lead to the rule that took its place.
    """
    rules = project.records.filter(kind__in=RULES).only(
        "kind", "number", "key", "is_personal", "is_workspace_wide", "superseded_by", "project"
    )
    by_id = {rule.pk: rule for rule in rules}
    names: dict[str, dict[str, str]] = {}
    for rule in sorted(by_id.values(), key=lambda rule: rule.number):
        newest = rule
        for _ in by_id:  # bounded, since a restored archive could hold a loop
            if newest.superseded_by_id is None or newest.superseded_by_id not in by_id:
                break
            newest = by_id[newest.superseded_by_id]
        if newest is not rule:
            names[rule.ref] = {"": newest.ref}
        if rule.kind == "decision" and (number := record_number(rule.key)) is not None:
            names.setdefault(f"ADR-{number}", {})[rule.key] = newest.ref
    return names


def _withdrawal(record: Record, position: int) -> WithdrawnJSON:
    fate = "this project is excepted" if record.is_in_force else record.fate
    line = f"- {record.ref} no longer holds ({fate}): {quoted(record.revision.title)}"
    return WithdrawnJSON(position=position, line=line, repos=keys_in(record.repos))
