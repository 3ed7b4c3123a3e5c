"""The exported files' current text, stamped."""

import json
from functools import partial

from django.db.models import Max

from hark.accounts.actor import Right
from hark.checks.rules_file import write_rules
from hark.exports.models import ExportedFile
from hark.exports.render import FILES, checked_rules
from hark.formats.ownership import Owner, Stamp
from hark.ledger.models import Event
from hark.projects.access import Access
from hark.projects.models import Project
from hark.records.kinds import BRIEFED_RULES
from hark.text import exported


def get_files(access: Access) -> dict[str, str]:
    access.require(Right.READ)
    return {name: text for name, text in current_texts(access.project).items() if text}


def is_in_ledger(project: Project, stamp: Stamp) -> bool:
    return project.chain.events.filter(position=stamp[0], hash=stamp[1]).exists()


def owner_of_files(project: Project) -> Owner:
    allowed = set(project.exported_files.values_list("may_replace", flat=True))
    return Owner(project.code, partial(is_in_ledger, project), allowed)


def current_texts(project: Project) -> dict[str, str]:
    """A file whose text is empty should not exist."""
    texts = {}
    for file in FILES:
        text = file.render(project)
        event = _stamp(project, file.name, file.kinds, text)
        texts[file.name] = exported.stamped(text, position=event.position, event_hash=event.hash)
    if rules := checked_rules(project):
        event = _stamp(project, exported.CHECKS, BRIEFED_RULES, json.dumps(rules))
        texts[exported.CHECKS] = write_rules(rules, position=event.position, event_hash=event.hash)
    else:
        texts[exported.CHECKS] = ""
    return texts


def _stamp(project: Project, name: str, kinds: tuple[str, ...], text: str) -> Event:
    """It is remembered, and moves only when the text does."""
    row, _ = ExportedFile.objects.get_or_create(project=project, name=name)
    if (checksum := exported.checksum(text)) != row.checksum:
        records = project.records.filter(kind__in=kinds)
        row.checksum = checksum
        row.position = records.aggregate(last=Max("changed_position"))["last"] or 1
        row.save(update_fields=["checksum", "position"])
    return project.chain.events.filter(position__gte=row.position).earliest("position")
