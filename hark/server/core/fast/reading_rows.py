"""Read a queryset's rows without the work that the ORM repeats for each row and column.

No signal is sent and no `__init__` called, so a model that relies on one is refused.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC
from functools import lru_cache
from operator import itemgetter
from typing import Any, TypeVar
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import QuerySet, signals
from django.db.models.base import ModelState
from django.db.models.expressions import Col
from django.db.models.query import FlatValuesListIterable, ModelIterable, ValuesListIterable

from hark.server.core.fast.writing_rows import refuse_hooks
from hark.server.core.fields import ListField

Row = TypeVar("Row")
Convert = Callable[[Any], Any]

_SHAPES = (ModelIterable, ValuesListIterable, FlatValuesListIterable)
# For a plain column, each does what Django's own converters would. The driver makes booleans.
_CONVERTERS: dict[type, Convert | None] = {
    models.UUIDField: lru_cache(maxsize=4096)(UUID),
    models.JSONField: lambda text: [] if text == "[]" else json.loads(text),
    ListField: json.loads,
    models.DateTimeField: lambda moment: moment.replace(tzinfo=UTC),
    models.BooleanField: None,
}


def in_chunks(queryset: QuerySet[Any, Row], size: int) -> Iterator[list[Row]]:
    try:
        reader = Reader(queryset)
    except EmptyResultSet:
        return
    with connections[DEFAULT_DB_ALIAS].chunked_cursor() as cursor:
        cursor.execute(reader.sql, reader.params)
        while found := cursor.fetchmany(size):
            yield reader.build(found)


def iterate(queryset: QuerySet[Any, Row], size: int = 500) -> Iterator[Row]:
    """Yield the rows as `iterator()` would, for the querysets that a `Reader` takes."""
    for chunk in in_chunks(queryset, size):
        yield from chunk


class Reader:
    """Builds a queryset's rows: instances with their `select_related`, or `values_list` tuples."""

    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        _refuse_unsupported(queryset)
        compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.params = compiler.as_sql()
        columns = [column[0] for column in compiler.select]
        self._converters = [
            (position, convert)
            for position, (own, column) in compiler.get_converters(columns).items()
            for convert in _converters(column, own)
        ]
        self._make: Convert = itemgetter(*range(len(columns)))
        if queryset.query.default_cols:
            self._make = _maker(compiler.klass_info, compiler.select)

    def build(self, found: Sequence[Sequence[Any]]) -> list[Any]:
        rows = list(map(list, found))
        for position, convert in self._converters if rows else ():
            for row in rows:
                if row[position] is not None:
                    row[position] = convert(row[position])
        return list(map(self._make, rows))


def _converters(column: Any, own: list[Any]) -> list[Convert]:
    if isinstance(column, Col) and (kind := type(column.output_field)) in _CONVERTERS:
        return [*filter(None, [_CONVERTERS[kind]])]

    def as_django_does(value: object) -> object:
        for convert in own:
            value = convert(value, column, connections[DEFAULT_DB_ALIAS])
        return value

    return [as_django_does]


def _maker(klass_info: dict[str, Any], select: Sequence[Any]) -> Convert:
    """Take a compiler's account of its columns, and return what makes an instance of a row."""
    model = klass_info["model"]
    positions = klass_info["select_fields"]
    if klass_info.get("reverse"):
        raise TypeError("A compiled query cannot use select_related() on a reverse relation.")
    refuse_hooks(model, ["__init__", "from_db"], [signals.pre_init, signals.post_init])
    names = [select[at][0].target.attname for at in positions]
    key = positions[names.index(model._meta.pk.attname)]
    own = slice(positions[0], positions[-1] + 1)
    related = {
        relation["field"].cache_name: _maker(relation, select)
        for relation in klass_info.get("related_klass_infos", ())
    }

    def make(row: Sequence[Any]) -> models.Model | None:
        if row[key] is None:  # an outer join found nothing
            return None
        instance: models.Model = model.__new__(model)
        state = ModelState()
        state.adding = False
        state.db = DEFAULT_DB_ALIAS
        if related:
            state.fields_cache = {name: other(row) for name, other in related.items()}
        instance.__dict__ = dict(zip(names, row[own], strict=True), _state=state)
        return instance

    return make


def _refuse_unsupported(queryset: Any) -> None:
    query = queryset.query
    shape = queryset._iterable_class
    unsupported = {
        "prefetch_related()": queryset._prefetch_related_lookups,
        "annotate() on instances": query.default_cols and query.annotation_select,
        "extra()": query.extra,
        "using()": queryset._db,
        "values() or named rows": shape not in _SHAPES,
        "one column without flat=True": shape is ValuesListIterable and len(queryset._fields) == 1,
    }
    for what, is_used in unsupported.items():
        if is_used:
            raise TypeError(f"A compiled query cannot use {what}.")
