"""What a person does with the plan's steps: put them in order, and type several at once."""

import re
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from hark.common import limits
from hark.common.errors import Conflict, Invalid
from hark.common.text.plain import items, line_key
from hark.server.accounts.actor import Right
from hark.server.projects.access import Access
from hark.server.projects.models import Project
from hark.server.records.models import Applicability, Record, RecordQuerySet
from hark.server.records.policy import Acceptance
from hark.server.records.review import verdicts
from hark.server.records.writing.request import Origin
from hark.server.records.writing.result import WriteResult
from hark.server.records.writing.shown import Shown
from hark.server.records.writing.writer import Writer
from hark.server.repos.actions import queue_export
from hark.server.work.plan import features

_BOX = re.compile(r"[ \t]*(?:(?:[-*+]|[0-9]{1,3}[.)])[ \t]*)?\[([ xX]?)\][ \t]+(\S.*)")
_FENCE = ("```", "~~~")


class Checklist(NamedTuple):
    """A feature's description, taken apart."""

    description: str
    steps: list[str]
    done: list[str]  # those of the steps whose box was ticked


def read_checklist(text: str) -> Checklist:
    """Take the lines with a box, such as `- [ ] Write the tests`, out of a description."""
    kept = []
    steps = []
    done = []
    is_code = False
    for line in text.splitlines():
        is_code ^= line.lstrip().startswith(_FENCE)
        box = None if is_code else _BOX.fullmatch(line)
        if box is None:
            kept.append(line)
            continue
        steps.append(box[2].strip())
        if box[1].strip():
            done.append(steps[-1])
    return Checklist("\n".join(kept) if steps else text, steps, done)


@transaction.atomic
def add_checklist(access: Access, feature: WriteResult, checklist: Checklist) -> tuple[int, int]:
    """Give a feature that was just written the steps that it lacks, and tick those that are done.

    Return how many are new, and how many of the earlier ones were ticked.
    """
    limits.check_list("checklist", checklist.steps)
    validated = features.validate_steps(access, checklist.steps)
    with access.gate(Right.PROPOSE) as gate:
        new = features.not_yet_listed(feature.record, validated)
        written = features.write_steps(Writer(gate, access, Origin()), feature, new)
    steps = access.project.records.in_force().filter(feature=feature.record.number)
    keys = {line_key(title) for text in checklist.done for title in items(text)}
    ticked = set(steps.filter(step_key__in=keys) if Right.REVIEW in access.rights else [])
    for step in ticked:
        verdicts.mark_done(access.actor, step, Shown(step.revision.number))
    return len(written), len(ticked - {step.record for step in written})


def move_step(access: Access, step: Record, *, to: str) -> bool:
    """Move a step up, down or to the top, among the steps of the same feature or of none.

    Return whether it has moved.
    """
    with access.gate(Right.REVIEW) as gate:
        in_force = access.project.records.in_force()
        steps = list(in_force.filter(kind="next_up", feature=step.feature).in_plan_order())
        if step not in steps:
            raise Conflict(f"{step.ref} is not an open step of the plan.")
        index = steps.index(step)
        targets = {"top": 0, "up": max(index - 1, 0), "down": index + 1}
        if to not in targets:
            raise Invalid(f"A step moves to one of: {', '.join(targets)}.")

        # The steps trade the places that they hold, so no other step's place changes.
        places = [other.place_in_plan for other in steps]
        steps.insert(targets[to], steps.pop(index))
        moved = []
        for other, place in zip(steps, places, strict=True):
            if place != other.place_in_plan:
                other.place = place
                moved.append(other)
        if moved:
            Record.objects.bulk_update(moved, ["place"], batch_size=500)
            gate.append("plan.ordered", *moved)
            queue_export(access.project)
    return bool(moved)


def left_open(*projects: Project) -> RecordQuerySet:
    """Return the open steps of features that have shipped, or have left the plan."""
    is_over = Q(revision__feature_status="shipped") | ~Q(applicability=Applicability.CURRENT)
    is_over |= Q(acceptance=Acceptance.REJECTED)
    feature = Record.objects.filter(
        is_over, project=OuterRef("project"), kind="feature", number=OuterRef("feature")
    )
    steps = Record.objects.in_force().filter(project__in=projects, feature__isnull=False)
    return steps.filter(Exists(feature), done=False)
