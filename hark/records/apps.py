from collections.abc import Iterator

from django.apps import AppConfig


class RecordsConfig(AppConfig):
    name = "hark.records"

    def ready(self) -> None:
        from hark.ledger.gate import Ledgered
        from hark.ledger.verify import register_rows
        from hark.records.models import Record, Revision

        def rows(chain_id: int) -> Iterator[Ledgered]:
            yield from Record.objects.filter(project__chain_id=chain_id).iterator()
            revisions = Revision.objects.filter(project__chain_id=chain_id)
            yield from revisions.select_related("record").iterator(chunk_size=200)

        register_rows(rows)
