"""Keep a secret that was erased from a record out of the next version of the record's file.

Hark does not keep the secret. It finds it again by the mark, and by the file's fingerprint.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.db.models import Exists, OuterRef, Q

from hark.common.digests import digest
from hark.common.text.secrets import ERASED
from hark.common.text.sought import SHORTEST, Sought, in_place_of_marks
from hark.server.core.jobs.names import Task
from hark.server.core.jobs.outbox import enqueue
from hark.server.projects.models import Project
from hark.server.records.models import Change, Original
from hark.server.transfer.imports.identity import fingerprints_of, paths_part, text_part
from hark.server.transfer.imports.models import Item

MAX_GUESSES = 200  # each costs a digest of the file
_CHOICES = ("form", "kind", "source_status", "personal")  # parsed fields that hold no file's text
_ITEM_TEXTS = ("path", "anchor", "key", "notes", "superseded_by", "supersedes")
_WORD = re.compile(rf"\w[^\s`'\"()\[\]<>]{{{SHORTEST - 2},}}\w")


def take_out(project: Project, items: Sequence[Item]) -> None:
    """Take out of each item what was erased from the earlier versions of its file."""
    ids = [pk for item in items for pk in [*item.namesakes, item.updates_id] if pk]
    keys = [item.key for item in items if item.key]
    redactions = Change.objects.filter(record=OuterRef("pk"), verb="redacted")
    records = project.records.filter(Q(pk__in=ids) | Q(key__in=keys, key__gt=""))
    originals = Original.objects.filter(revision__record__in=records.filter(Exists(redactions)))
    for original in originals.select_related("revision__record"):
        record = original.revision.record
        for item in items:
            is_named = record.pk == item.updates_id or str(record.pk) in item.namesakes
            if is_named or (record.key and record.key == item.key):
                _take_out_of(item, original)


def _take_out_of(item: Item, original: Original) -> None:
    parsed = item.parsed
    sought = Sought(_secrets(original, parsed.original))
    fingerprints = fingerprints_of(parsed)
    paths = [path for path in parsed.scope_paths if not sought.is_in(path)]
    if paths_part(original.fingerprint) in map(paths_part, fingerprints):
        # A path that is removed leaves no mark, but the file names the same ones as it did then.
        scopes = original.revision.record.revisions.values_list("scope_paths", flat=True)
        remaining = {path for scope in scopes for path in scope}
        paths = [path for path in paths if path in remaining]
    if sought.texts or paths != parsed.scope_paths:
        parsed = replace(parsed, scope_paths=paths, written_paths=None, earlier_paths=None)
        kept = {name: getattr(parsed, name) for name in _CHOICES}
        if parsed.form == "record":
            kept["original"] = _json_without(sought, parsed.original)
        item.found = sought.replaced_in(vars(parsed)) | kept | {"fingerprints": fingerprints}
        for name in _ITEM_TEXTS:
            setattr(item, name, sought.replaced_in(getattr(item, name)))
        item.save(update_fields=["found", *_ITEM_TEXTS])
        enqueue(Task.CLEAR_TRACES)  # the item has been stored with it


def _json_without(sought: Sought, text: str) -> str:
    """Replace value by value, to stay JSON. A rewritten path or check would match other things."""
    line = json.loads(text)
    for name in ("scope_paths", "checks"):
        if isinstance(line.get(name), list):
            line[name] = [each for each in line[name] if not sought.is_in(each)]
    return json.dumps(sought.replaced_in(line), sort_keys=True, ensure_ascii=False)


def _secrets(original: Original, new: str) -> Iterator[str]:
    """Yield what the marks in an earlier version hide, as far as the new version still has it."""
    old = original.text
    if ERASED not in old:
        return
    fingerprinted = original.revision.body or old if original.form == "instructions" else old
    placed = in_place_of_marks(old, new)
    new_words = sorted(set(_WORD.findall(new)).difference(_WORD.findall(old)))
    for guess in [*placed, *new_words][:MAX_GUESSES]:
        restored = digest(fingerprinted.replace(ERASED, guess).split())
        if ERASED in fingerprinted and text_part(restored) == text_part(original.fingerprint):
            yield guess
    # Several marks may hide several secrets, of which the fingerprint confirms none alone.
    if not old.count(ERASED) == fingerprinted.count(ERASED) == 1:
        yield from (guess for guess in placed if " " not in guess)
