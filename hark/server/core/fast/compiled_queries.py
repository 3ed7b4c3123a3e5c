"""Querysets that are compiled once, and run with new values each time."""

import re
from collections.abc import Callable, Hashable
from datetime import datetime
from functools import lru_cache
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Expression, QuerySet

from hark.server.core.database import repeating_cursor
from hark.server.core.fast.reading_rows import Reader

Row = TypeVar("Row")
Param = Any  # where a queryset is declared, it stands for a value or for a list of them

_ONE = -1  # the size of a value that is no list


class _Placeholder(Expression):
    def __init__(self, name: str, index: int | None) -> None:
        super().__init__(output_field=models.Field())
        self.name = name
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]

    def filled(self, values: dict[str, Any], connection: Any) -> object:
        value = values[self.name] if self.index is None else values[self.name][self.index]
        if isinstance(value, str | int):
            return value
        if type(value) is UUID:
            return value if connection.features.has_native_uuid_field else value.hex
        if type(value) is datetime:
            return connection.ops.adapt_datetimefield_value(value)
        raise TypeError(f"A compiled query takes no {type(value).__name__} as {self.name}.")


class _Statement:
    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        self._reader = Reader(queryset)
        # With its constants unknown, PostgreSQL plans a statement anew each time. So does SQLite,
        # wherever a partial index might serve.
        literals = [_literal(param) for param in self._reader.params]
        slots = (literal.replace("%", "%%") if literal else "%s" for literal in literals)
        self._sql = self._reader.sql.replace("%%", "%%%%") % tuple(slots)
        pairs = zip(self._reader.params, literals, strict=True)
        self._params = [param for param, literal in pairs if not literal]

    def run(self, values: dict[str, Any]) -> list[Any]:
        connection = connections[DEFAULT_DB_ALIAS]
        params: list[Any] = [
            param.filled(values, connection) if isinstance(param, _Placeholder) else param
            for param in self._params
        ]
        with repeating_cursor() as cursor:
            cursor.execute(self._sql, params)
            return self._reader.build(cursor.fetchall())


def _literal(constant: object) -> str | None:
    """Return the SQL for a constant of the declaration. A caller's text never comes here."""
    if type(constant) is int:
        return str(constant)
    if isinstance(constant, str) and re.fullmatch(r"[\w%]*", constant):
        return f"'{constant}'"
    return None


class compiled_query(Generic[Row]):  # noqa: N801 (a decorator)
    """Positional arguments shape the query, and must be few and constant. Keyword arguments are
    its values. One that is None, or an empty list, reaches the function as it is.

    Rows come as instances, with what `select_related` names, or as `values_list` gives them.
    Anything else raises `TypeError` at the first call.
    """

    def __init__(self, declare: Callable[..., QuerySet[Any, Row]]) -> None:
        self.declare = declare
        self.name = f"{declare.__module__}.{declare.__name__}"
        self._statement = lru_cache(maxsize=128)(self._compile)

    def __call__(self, *shape: Hashable, **values: Any) -> list[Row]:
        sizes = tuple((name, _size(value)) for name, value in values.items())
        return self._statement(shape, sizes).run(values)

    def first(self, *shape: Hashable, **values: Any) -> Row | None:
        return next(iter(self(*shape, **values)), None)

    def _compile(
        self, shape: tuple[Hashable, ...], sizes: tuple[tuple[str, int | None], ...]
    ) -> _Statement:
        params = {name: _param(name, size) for name, size in sizes}
        return _Statement(self.declare(*shape, **params))


def _size(value: object) -> int | None:
    return None if value is None else len(value) if isinstance(value, list) else _ONE


def _param(name: str, size: int | None) -> Param:
    if size is None:
        return None
    return (
        _Placeholder(name, None) if size == _ONE else [_Placeholder(name, at) for at in range(size)]
    )
