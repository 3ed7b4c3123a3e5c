"""Features in a brief: a line for each that has not shipped, and the steps of the one at hand."""

from dataclasses import replace

from django.db.models import QuerySet

from hark.common.text import globs, mentions
from hark.common.text.for_agents import inline
from hark.common.text.sentences import cut_at_a_word, shorten
from hark.common.text.words import terms
from hark.server.core.fast import Param, compiled_query
from hark.server.core.ledger.cache import until_next_write
from hark.server.projects.models import Project
from hark.server.records.brief_groups import STEP
from hark.server.records.models import Record
from hark.server.records.reading.lines import record_line
from hark.server.records.reading.present import report_label
from hark.server.telling.budget import BriefItem, Part, Section
from hark.server.telling.loader import RecordLoader
from hark.server.telling.request import Sizes
from hark.server.work.plan.features import Progress, with_progress
from hark.server.work.sessions.receipts import Telling

MAX_FEATURES_READ = 300
_ACTIVE = ("in_progress", "planned")  # in the order in which they are listed


def features_part(loader: RecordLoader) -> Part:
    sizes = loader.sizes
    if not loader.count("feature"):
        return Part("features", [], share=9, total=0)
    item_of = _feature_items(loader.head, loader.project, loader.reach.repo_key, sizes.title)
    active = [feature for feature in item_of if feature.revision.feature_status in _ACTIVE]
    at_hand = _at_hand(loader, list(item_of), active)
    statuses = {
        feature: item_of[feature].json_lists["features"]["feature_status"] for feature in active
    }
    active.sort(key=lambda feature: _ACTIVE.index(statuses[feature]))
    listed = list(dict.fromkeys([at_hand, *active])) if at_hand else active
    items = [item_of[feature] for feature in listed[: sizes.listed * 3]]
    longer = _with_steps(loader.head, at_hand, items[0], sizes) if at_hand else []
    return Part(
        "features",
        [*items[:1], *longer, *items[1:]],
        share=9,
        total=len(listed),
        read_with="context_list kind=feature",
        essential=2 if at_hand else 0,  # its line, and its first steps
    )


def _at_hand(loader: RecordLoader, features: list[Record], active: list[Record]) -> Record | None:
    """Return the feature that the call is about: by its task or paths, or else by its branch."""
    request = loader.request
    refs = mentions.refs_in(request.task[: mentions.MAX_TASK_LENGTH])
    by_ref = next((feature for feature in features if feature.ref in refs), None)
    by_task = by_ref or _best_match(features, loader.words, loader.paths)
    if by_task or not request.branch:
        return by_task
    by_branch_name = _best_match(active, set(terms(request.branch)), [])
    if by_branch_name or request.task:  # a task says better than the past what this is about
        return by_branch_name
    touched = _last_touched.first(project=loader.project.pk, branch=request.branch) or []
    by_handoff = next((feature for feature in active if feature.ref in touched), None)
    return by_handoff or _best_match(active, set(), loader.changed_on_branch)


def _best_match(features: list[Record], words: set[str], paths: list[str]) -> Record | None:
    scopes = [feature.revision.scope_paths for feature in features]
    scores = {}
    for feature, covers_a_path in zip(features, globs.overlapping(scopes, paths), strict=True):
        name = mentions.name_terms(feature.revision.title) if words else ()
        is_named = mentions.names(words, name)
        if is_named or covers_a_path:
            scores[feature] = (is_named, covers_a_path, len(words.intersection(name)))
    return max(scores, key=lambda feature: scores[feature], default=None)


@until_next_write
def _feature_items(project: Project, repo: str | None, limit: int) -> dict[Record, BriefItem]:
    features = with_progress(project, _features(project=project.pk, repo=repo))
    return {feature: _item(feature, progress, limit) for feature, progress in features}


def _item(feature: Record, progress: Progress, limit: int) -> BriefItem:
    title = cut_at_a_word(feature.revision.title, limit)
    status = progress.status_of(feature)
    value: dict[str, object] = {"ref": feature.ref, "title": title, "feature_status": status}
    value |= {"done": progress.done, "total": progress.total}
    value |= {"reported": progress.reported_done} if progress.reported_done else {}
    value["acceptance"] = feature.acceptance
    line = f"{record_line(feature, title)} ({status.replace('_', ' ')}; {progress.in_words})"
    told = Telling.of(feature)
    return BriefItem(Section.FEATURES, line, {"features": value}, order=(1,), told=told)


@until_next_write
def _with_steps(feature: Record, item: BriefItem, sizes: Sizes) -> list[BriefItem]:
    """Return ever longer forms of the feature's item: its description, and more of its steps."""
    records = Record.objects.filter(project=feature.project_id)
    open_steps = records.filter(feature=feature.number, brief_group=STEP).in_plan_order()
    limit = 0 if feature.revision.feature_status == "shipped" else sizes.listed * 2
    rows = open_steps.values_list("number", "revision__title", "acceptance")[:limit]
    steps, step_lines = [], []
    for number, whole_title, acceptance in rows:
        ref, title = f"NX-{number}", cut_at_a_word(whole_title, sizes.title)
        steps.append({"ref": ref, "title": title, "acceptance": acceptance})
        step_lines.append(f"  - [{report_label(acceptance)}] {ref} Open step: {inline(title)}")
    description = records.values_list("revision__body", flat=True).get(pk=feature.pk)
    head, details = item.line, {}
    if about := shorten(description, sizes.line):
        head += f"\n  About: {inline(about)} (context_read {feature.ref} before you work there)"
        details = {"about": about}
    forms = []
    counts = {min(len(steps), count) for count in (sizes.listed // 2, sizes.listed, len(steps))}
    for count in sorted(counts):
        line = "\n".join([head, *step_lines[:count]])
        value = item.json_lists["features"] | {"open": steps[:count]} | details
        item = replace(item, line=line, json_lists={"features": value}, order=(0,), replaces=item)
        forms.append(item)
    return forms


@compiled_query
def _features(project: Param, repo: Param) -> QuerySet[Record]:
    features = Record.objects.in_repo(repo).filter(project=project, brief_group="feature")
    columns = ("project", "kind", "number", "is_personal", "is_workspace_wide", "acceptance")
    texts = ("revision__title", "revision__feature_status", "revision__scope_paths")
    slim = features.select_related("revision").only(*columns, *texts)
    return slim.order_by("-changed_position")[:MAX_FEATURES_READ]


@compiled_query
def _last_touched(project: Param, branch: Param) -> QuerySet[Record, list[str]]:
    handoffs = Record.objects.filter(project=project, branch=branch, brief_group="handoff")
    newest = handoffs.order_by("-occurred_at", "-number")
    return newest.values_list("revision__features_touched", flat=True)[:1]
