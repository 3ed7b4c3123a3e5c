from collections.abc import Iterator

from django.apps import AppConfig


class RecordsConfig(AppConfig):
    name = "hark.records"

    def ready(self) -> None:
        from hark.ledger.gate import Ledgered
        from hark.ledger.verify import register_rows
        from hark.records.models import AreaMerge, Change, Original, Record, Revision

        def rows(chain_id: int) -> Iterator[Ledgered]:
            yield from Record.objects.filter(project__chain_id=chain_id).iterator()
            revisions = Revision.objects.filter(project__chain_id=chain_id)
            yield from revisions.select_related("record").iterator(chunk_size=200)
            originals = Original.objects.filter(revision__project__chain_id=chain_id)
            yield from originals.select_related("revision__record").iterator(chunk_size=50)
            yield from AreaMerge.objects.filter(project__chain_id=chain_id)
            changes = Change.objects.filter(project__chain_id=chain_id)
            yield from changes.select_related("record").iterator()

        register_rows(rows)
