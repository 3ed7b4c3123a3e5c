"""Features in a brief: a line for each that has not shipped, and the steps of the one at hand."""

from dataclasses import replace
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from hark.common.text import globs, mentions
from hark.common.text.for_agents import inline
from hark.common.text.sentences import cut_at_a_word, shorten
from hark.common.text.words import terms
from hark.server.core.fast import Param, compiled_query
from hark.server.projects.models import Project
from hark.server.records import brief_groups
from hark.server.records.models import Record
from hark.server.records.policy import Acceptance
from hark.server.telling.budget import Item, JsonValue, Part
from hark.server.telling.cache import until_next_write
from hark.server.telling.loader import RecordLoader
from hark.server.work.plan.features import Progress, progress_of_features
from hark.server.work.sessions.receipts import Telling

SECTION = "Features"
READ = 300
_ORDER = {"in_progress": 0, "planned": 1}


class _Feature(NamedTuple):
    number: int
    acceptance: str
    record: UUID
    revision: UUID
    title: str
    status: str
    scope: list[str]


def features_part(loader: RecordLoader) -> Part:
    has_any = loader.count("feature")
    every, lines = (
        _read(loader.head, loader.project, loader.reach.repo_key, loader.sizes.title)
        if has_any
        else ([], {})
    )
    at_hand = _at_hand(loader, every) if every else None
    active = sorted(
        (each for each in every if each.status in _ORDER), key=lambda f: _ORDER[f.status]
    )
    listed = list({each.number: each for each in [at_hand, *active] if each}.values())
    items = [lines[each.number] for each in listed[: loader.sizes.listed * 3]]
    closer = _with_steps(loader, at_hand, items[0]) if at_hand else []
    return Part(
        name="features",
        share=9,
        items=[*items[:1], *closer, *items[1:]],
        total=len(listed),
        read_with="context_list kind=feature",
        essential=1 + len(closer[:1]) if at_hand else 0,
    )


@until_next_write
def _read(project: Project, repo: str | None, limit: int) -> tuple[list[_Feature], dict[int, Item]]:
    every = [_Feature(*row) for row in _features(project=project.pk, repo=repo)]
    progress = progress_of_features(project)
    return every, {f.number: _item(f, progress.get(f.number, Progress()), limit) for f in every}


def _at_hand(loader: RecordLoader, every: list[_Feature]) -> _Feature | None:
    """What the call itself says counts first, and then its branch."""
    request = loader.request
    said = (
        request.task[: mentions.TASK_READ].upper().split() if "F-" in request.task.upper() else []
    )
    found = [
        each for each in every if f"F-{each.number}" in {word.strip(".,:;()") for word in said}
    ]
    found = found or _pointed_to(every, loader.words, loader.paths)
    if not found and request.branch:
        active = [each for each in every if each.status in _ORDER]
        found = _pointed_to(active, set(terms(request.branch)), [])
        if not found and not request.task:  # a task says better what this session is about
            touched = _touched_on(project=loader.project.pk, branch=request.branch)
            found = [each for each in active if touched and f"F-{each.number}" in touched[0]]
            found = found or _pointed_to(active, set(), loader.changed_on_branch)
    return next(iter(found), None)


def _pointed_to(features: list[_Feature], words: set[str], paths: list[str]) -> list[_Feature]:
    by_path = globs.overlapping([each.scope for each in features], paths) if paths else []
    scores = {}
    for at, each in enumerate(features):
        name = mentions.name_terms(each.title) if words else ()
        is_named = mentions.names(words, name)
        if is_named or (by_path and by_path[at]):
            scores[at] = (is_named, bool(by_path and by_path[at]), len(words.intersection(name)))
    return [features[at] for at in sorted(scores, key=scores.__getitem__, reverse=True)]


def _item(feature: _Feature, progress: Progress, limit: int) -> Item:
    title = cut_at_a_word(feature.title, limit)
    value: dict[str, Any] = {"ref": f"F-{feature.number}", "title": title}
    value |= {"feature_status": feature.status, "done": progress.done, "total": progress.total}
    value |= {"reported": progress.reported_done} if progress.reported_done else {}
    facts = f"{feature.status.replace('_', ' ')}; {progress.in_words}"
    label = _label(feature.acceptance, "Decided")
    return Item(
        section=SECTION,
        line=f"- [{label}] {value['ref']} {inline(title)} ({facts})",
        json_values=[JsonValue("features", value | {"acceptance": feature.acceptance})],
        order=(1,),
        told=Telling(feature.record, feature.revision),
    )


def _with_steps(loader: RecordLoader, feature: _Feature, short: Item) -> list[Item]:
    """Longer and longer forms of its item."""
    sizes = loader.sizes
    description, rows = _read_one(loader.head, loader.project.pk, feature.number, sizes.listed * 2)
    steps = [
        {
            "ref": f"NX-{number}",
            "title": cut_at_a_word(title, sizes.title),
            "acceptance": acceptance,
        }
        for number, title, acceptance in rows
    ]
    about = shorten(description, sizes.line)
    lead = [f"  About: {inline(about)} (context_read F-{feature.number} before you work there)"]
    forms: list[Item] = []
    for count in sorted({min(len(steps), each) for each in (sizes.listed // 2, sizes.listed, 99)}):
        lines = [
            f"  - [{_label(each['acceptance'], 'Reviewed')}] {each['ref']} "
            f"Open step: {inline(each['title'])}"
            for each in steps[:count]
        ]
        value = (
            short.json_values[0].value
            | {"open": steps[:count]}
            | ({"about": about} if about else {})
        )
        line = "\n".join([short.line, *(lead if about else []), *lines])
        shorter = forms[-1] if forms else short
        values = [JsonValue("features", value)]
        forms.append(replace(short, line=line, json_values=values, replaces=shorter, order=(0,)))
    return forms


@until_next_write
def _read_one(project: UUID, number: int, limit: int) -> tuple[str, list[tuple[int, str, str]]]:
    ids = {"project": project, "number": number}
    return _description.first(**ids) or "", _open_steps(limit, **ids)


def _label(acceptance: str, if_accepted: str) -> str:
    return if_accepted if acceptance == Acceptance.ACCEPTED else "Auto-approved"


@compiled_query
def _features(project: Param, repo: Param) -> QuerySet[Record, tuple[Any, ...]]:
    features = Record.objects.in_repo(repo).filter(project=project, brief_group="feature")
    texts = (f"revision__{name}" for name in ("title", "feature_status", "scope_paths"))
    newest = features.order_by("-changed_position")
    return newest.values_list("number", "acceptance", "pk", "revision", *texts)[:READ]


@compiled_query
def _open_steps(
    limit: int, project: Param, number: Param
) -> QuerySet[Record, tuple[int, str, str]]:
    steps = Record.objects.filter(project=project, feature=number, brief_group=brief_groups.STEP)
    return steps.order_by("number").values_list("number", "revision__title", "acceptance")[:limit]


@compiled_query
def _description(project: Param, number: Param) -> QuerySet[Record, str]:
    feature = Record.objects.filter(project=project, kind="feature", number=number)
    return feature.values_list("revision__body", flat=True)


@compiled_query
def _touched_on(project: Param, branch: Param) -> QuerySet[Record, list[str]]:
    handoffs = Record.objects.filter(project=project, branch=branch, brief_group="handoff")
    newest = handoffs.order_by("-occurred_at", "-number")
    return newest.values_list("revision__features_touched", flat=True)[:1]
