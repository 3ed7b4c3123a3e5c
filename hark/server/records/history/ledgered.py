"""The rows of a project's records, for comparing with its ledger."""

from collections.abc import Iterator
from typing import Any

from hark.server.core.fast import iterate
from hark.server.core.ledger.gate import Ledgered
from hark.server.records.models import Change, Original, Record, Revision

_REF_COLUMNS = ("kind", "number", "is_personal", "is_workspace_wide")


def rows_of_records(chain_id: int) -> Iterator[Ledgered]:
    yield from iterate(Record.objects.filter(project__chain_id=chain_id))
    model: Any
    for model in (Revision, Change):
        columns = [field.name for field in model._meta.concrete_fields]
        columns += [f"record__{name}" for name in _REF_COLUMNS]
        rows = model.objects.filter(project__chain_id=chain_id)
        yield from iterate(rows.select_related("record").only(*columns), 200)
    originals = Original.objects.filter(revision__project__chain_id=chain_id)
    yield from iterate(originals.select_related("revision__record"), 50)
