from typing import Any

from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def chunked_cursor(self) -> Any:
        """Outside a transaction, a pooler may send the next fetch to another connection."""
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()
