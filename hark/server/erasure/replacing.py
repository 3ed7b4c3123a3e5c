"""Replace a secret with a mark in the places that a person ticked. Rules stay in force."""

import json
from collections.abc import Collection
from typing import Any

from django.db import transaction

from hark.common import limits
from hark.common.errors import Invalid
from hark.common.text.plain import clip
from hark.common.text.secrets import ERASED
from hark.common.text.sought import SHORTEST, Sought, bare
from hark.server.accounts.actor import Actor
from hark.server.core.ledger.gate import Gate
from hark.server.erasure.patterns import without_patterns
from hark.server.erasure.places import Place, find_places, hits_in, removals_from, visible_rows
from hark.server.erasure.records import clear_up_after_erasing, right_to_erase
from hark.server.erasure.tables import TABLES, Table
from hark.server.projects.access import Access, access_to, list_with_workspace_rules
from hark.server.projects.models import Project
from hark.server.records.models import Change, Original, Record, Revision, RuleException, new_salt
from hark.server.records.models.revision import DONE_NOTES
from hark.server.records.writing import transitions
from hark.server.records.writing.saving import Row
from hark.server.repos.commit_search import forget_words
from hark.server.repos.models import Commit


def as_secret(text: str) -> Sought:
    limits.check_text("secret", text, limits.TEXT)
    if len(bare(text)) < SHORTEST:
        problem = f"Give at least {SHORTEST} characters. A shorter text is part of other words too."
        raise Invalid(problem, field="secret")
    if bare(text) in ERASED:
        raise Invalid(f"That is part of {ERASED}, which takes a secret's place.", field="secret")
    return Sought([text])


def projects_searched(access: Access) -> list[Project]:
    """Return the workspace's projects in the order of their gates, then the actor's memory."""
    access.require(right_to_erase(access.project))
    shared = list_with_workspace_rules(access.actor).filter(workspace=access.project.workspace_id)
    return [*shared.order_by("-holds_workspace_rules", "chain_id"), *filter(None, [access.memory])]


def may_replace_in(actor: Actor, project: Project) -> bool:
    return right_to_erase(project) in access_to(actor, project).rights


def replace_secret(access: Access, sought: Sought, ticks: Collection[str]) -> int:
    """Replace the secret in all of the ticked places or in none. Return how many there were."""
    actor = access.actor
    places = find_places(actor, projects_searched(access), sought)
    ticked = [place for place in places if place.tick in ticks]
    replaced = 0
    with transaction.atomic():
        for project in dict.fromkeys(place.project for place in ticked):
            with access_to(actor, project).gate(right_to_erase(project)) as gate:
                in_project = (place for place in ticked if place.project == project)
                replaced += sum(_replace_in(gate, actor, place, sought) for place in in_project)
                gate.append("secret.replaced")
                clear_up_after_erasing(project)
    return replaced


def _replace_in(gate: Gate, actor: Actor, shown: Place, sought: Sought) -> bool:
    """Read a place's rows again under the gate, and rewrite them. Return whether it did."""
    place = Place(shown.project, shown.kind, shown.holder_id)
    for table in (table for table in TABLES if table.holder == place.kind):
        rows = visible_rows(actor, table).filter(**{table.holder_id: place.holder_id})
        place.hits += [hit for _, hit in hits_in(rows, table, sought)]
    if not place.hits or removals_from(place, sought) != shown.removals:
        return False
    tables = {(hit.table.model, hit.row_id): hit.table for hit in place.hits}
    ledgered = []
    for (model, row_id), table in tables.items():
        row = model.objects.get(pk=row_id)
        _rewrite(row, table, sought)
        if isinstance(row, Record | Revision | Original | Change):
            ledgered.append(row)
        else:
            row.save(update_fields=[*table.columns, *(["salt"] if hasattr(row, "salt") else [])])
        if isinstance(row, RuleException):
            gate.append("exception.redacted", row)
    if ledgered:
        _save_record(gate, place.holder, ledgered)
    return True


def _rewrite(row: Any, table: Table, sought: Sought) -> None:
    values = {column: sought.replaced_in(getattr(row, column)) for column in table.columns}
    if isinstance(row, Revision):
        remainder = without_patterns(row.content, sought)
        values |= {"scope_paths": remainder.scope_paths, "checks": remainder.checks}
        if row.change_note in DONE_NOTES:  # Hark's own words, which mark an item as done
            del values["change_note"]
    elif isinstance(row, Original) and row.form == "record":  # value by value, to stay JSON
        line = sought.replaced_in(json.loads(row.text))
        values["text"] = json.dumps(line, sort_keys=True, ensure_ascii=False)
    elif isinstance(row, Commit):
        forget_words(row, kept=values["subject"])
    for column, value in values.items():
        limit = limits.TITLE if column in ("title", "key", "subject") else None
        setattr(row, column, clip(value, limit) if limit else value)
    if hasattr(row, "salt"):  # without the old one, earlier events confirm no guess at the secret
        row.salt = new_salt()


def _save_record(gate: Gate, record: Record, rows: list[Row]) -> None:
    """Save and log a record's rows. A document's digest has its revision's salt, so log both."""
    revisions = {row.pk: row for row in rows if isinstance(row, Revision)}
    originals = {row.pk: row for row in rows if isinstance(row, Original)}
    for revision in record.revisions.filter(pk__in=originals.keys() - revisions.keys()):
        revision.salt = new_salt()
        revisions[revision.pk] = revision
    originals = Original.objects.in_bulk(revisions) | originals
    for pk, original in originals.items():
        original.revision = revisions[pk]
    for revision in revisions.values():
        revision.area_key = revision.content.area_key
        revision.needs_curation = revision.content.needs_curation
    for rekeyed in (row for row in rows if isinstance(row, Record)):
        rivals = record.project.records.filter(key=rekeyed.key, tied_to=record.tied_to_id)
        record.key = "" if rivals.exists() else rekeyed.key
    record.revision = revisions.get(record.revision_id, record.revision)
    changes = [row for row in rows if isinstance(row, Change)]
    transitions.redact(gate, record, [*revisions.values(), *originals.values(), *changes])
