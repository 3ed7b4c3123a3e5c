"""The rows of a project's records, for comparing with its ledger."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Q

from hark.ledger.gate import Ledgered
from hark.lib.database import batched
from hark.lib.reading_rows import each_of
from hark.records.models import Change, Original, Record, Revision
from hark.records.reading.refs import parse_ref

_FOR_A_REF = ("kind", "number", "is_personal", "is_workspace_wide")


def rows_of_records(chain_id: int, keys: set[str] | None) -> Iterator[Ledgered]:
    """With keys, those of the records that they name. Each key ends in a ref."""
    own = Q(project__chain_id=chain_id)
    if keys is None:
        yield from _rows(own, own, Q(revision__project__chain_id=chain_id))
        return
    refs = {ref for key in keys if (ref := parse_ref(key.rpartition(" ")[2]))}
    for some in batched(refs, 200):
        named = Q(*(Q(kind=ref.kind, number=ref.number) for ref in some), _connector=Q.OR)
        ids = list(Record.objects.filter(own, named).values_list("pk", flat=True))
        if ids:
            yield from _rows(Q(pk__in=ids), Q(record__in=ids), Q(revision__record__in=ids))


def _rows(records: Q, parts: Q, originals: Q) -> Iterator[Ledgered]:
    yield from each_of(Record.objects.filter(records))
    model: Any
    for model in (Revision, Change):
        columns = [field.name for field in model._meta.concrete_fields]
        columns += [f"record__{name}" for name in _FOR_A_REF]
        yield from each_of(model.objects.filter(parts).select_related("record").only(*columns), 200)
    yield from each_of(Original.objects.filter(originals).select_related("revision__record"), 50)
