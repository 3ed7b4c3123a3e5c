"""Querysets that are compiled once.

Django takes about ten times longer to build and compile a query than SQLite takes to run it. The
few queries that every agent call makes are therefore declared with `@prepared`.
"""

import copy
from collections.abc import Callable, Hashable
from datetime import datetime
from functools import lru_cache
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Expression, QuerySet

Row = TypeVar("Row")
Slot = Any  # where a queryset is declared, it stands for a value or for a list of them

_ONE = -1  # the size of a value that is no list
_FIELDS: dict[type, "models.Field[Any, Any]"] = {
    UUID: models.UUIDField(),
    datetime: models.DateTimeField(),
}


class _Placeholder(Expression):
    def __init__(self, name: str, index: int | None) -> None:
        super().__init__(output_field=models.Field())
        self.name, self.index = name, index

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]

    def filled(self, values: dict[str, Any], connection: Any) -> object:
        value = values[self.name] if self.index is None else values[self.name][self.index]
        field = _FIELDS.get(type(value))
        return field.get_db_prep_value(value, connection) if field else value


class prepared(Generic[Row]):  # noqa: N801 (a decorator)
    """Positional arguments shape the query, and must be few and constant. Keyword arguments are
    its values. One that is None, or an empty list, reaches the function as it is.
    """

    def __init__(self, declare: Callable[..., QuerySet[Any, Row]]) -> None:
        self._declare = declare
        self._compiled = lru_cache(maxsize=128)(self._compile)

    def __call__(self, *shape: Hashable, **values: Any) -> list[Row]:
        sizes = tuple((name, _size(value)) for name, value in values.items())
        queryset, compiled, sql, template = self._compiled(shape, sizes)
        compiler = copy.copy(compiled)
        connection = compiler.connection = connections[DEFAULT_DB_ALIAS]  # this thread's
        params = [
            p.filled(values, connection) if isinstance(p, _Placeholder) else p for p in template
        ]
        compiler.as_sql = lambda: (sql, params)
        rows = queryset.all()
        rows.query.get_compiler = lambda *args, **kwargs: compiler
        return list(rows)

    def first(self, *shape: Hashable, **values: Any) -> Row | None:
        return next(iter(self(*shape, **values)), None)

    def _compile(
        self, shape: tuple[Hashable, ...], sizes: tuple[tuple[str, int | None], ...]
    ) -> Any:
        queryset = self._declare(*shape, **{name: _slot(name, size) for name, size in sizes})
        compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, template = compiler.as_sql()
        converters = compiler.get_converters(
            [column[0] for column in compiler.select[: compiler.col_count]]
        )
        compiler.get_converters = lambda expressions: converters
        return queryset, compiler, sql, template


def _size(value: object) -> int | None:
    return None if value is None else len(value) if isinstance(value, list) else _ONE


def _slot(name: str, size: int | None) -> Slot:
    if size is None:
        return None
    return (
        _Placeholder(name, None) if size == _ONE else [_Placeholder(name, at) for at in range(size)]
    )
