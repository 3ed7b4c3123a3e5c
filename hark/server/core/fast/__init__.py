"""Faster forms of three ORM operations, for the calls that agents make all day.

Django takes far longer to build a small query than the database takes to run it. These do the
building once, with Django's internals, so use one only where a benchmark shows a gain:

- `@compiled_query` compiles a queryset once. It makes a brief, a search or a write about twice
  as fast.
- `insert` and `update` store an instance without `save()`, which saves a seventh of a write.
- `iterate` and `in_chunks` read many rows, for the inbox, archives and `hark verify`.
"""

from hark.server.core.fast.compiled_queries import Param, compiled_query
from hark.server.core.fast.reading_rows import in_chunks, iterate
from hark.server.core.fast.writing_rows import (
    insert,
    insert_and_read_id,
    inserting_together,
    update,
)

__all__ = [
    "Param",
    "compiled_query",
    "in_chunks",
    "insert",
    "insert_and_read_id",
    "inserting_together",
    "iterate",
    "update",
]
