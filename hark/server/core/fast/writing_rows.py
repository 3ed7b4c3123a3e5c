"""Store model instances, without the set-up that the ORM repeats on each call.

No signal is sent and no `save` called, so a model that relies on one is refused with `TypeError`.
"""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import signals

from hark.server.core.database import repeating_cursor

_waiting = ContextVar[dict[str, list[list[Any]]] | None]("waiting", default=None)
_STORED_AS_IT_IS: dict[type, type] = {
    models.TextField: str,
    models.CharField: str,
    models.BooleanField: bool,
    models.PositiveIntegerField: int,
    models.PositiveBigIntegerField: int,
}


def insert(instance: models.Model) -> None:
    """Store a new instance. An id that the database chooses is not read back."""
    sql, fields = _insertion(type(instance))
    values = _values(instance, fields)
    if (waiting := _waiting.get()) is not None:
        waiting.setdefault(sql, []).append(values)
    else:
        with repeating_cursor() as cursor:
            cursor.execute(sql, values)
    instance._state.adding = False
    instance._state.db = DEFAULT_DB_ALIAS


def insert_and_read_id(instance: models.Model) -> None:
    sql, fields = _insertion(type(instance))
    with repeating_cursor() as cursor:
        cursor.execute(f"{sql} RETURNING id", _values(instance, fields))
        [(instance.pk,)] = cursor.fetchall()


def update(instance: models.Model, *, only: Container[str] = ()) -> None:
    """Store the columns that are named, or else all that the instance has loaded."""
    wanted = only or vars(instance)
    meta = instance._meta
    _, fields = _insertion(type(instance))
    loaded = [field for field in fields if field.attname in wanted and field is not meta.pk]
    changes = ", ".join(f'"{field.column}" = %s' for field in loaded)
    with repeating_cursor() as cursor:
        cursor.execute(
            f'UPDATE "{meta.db_table}" SET {changes} WHERE "{meta.pk.column}" = %s',
            _values(instance, [*loaded, meta.pk]),
        )


def _values(instance: models.Model, fields: list[Any]) -> list[Any]:
    connection = connections[DEFAULT_DB_ALIAS]
    values = []
    for field in fields:
        value = getattr(instance, field.attname)
        if value == []:  # most of a revision's lists
            value = "[]"
        elif value is not None and type(value) is not _STORED_AS_IT_IS.get(type(field)):
            value = field.get_db_prep_save(value, connection)
        values.append(value)
    return values


@contextmanager
def inserting_together() -> Iterator[None]:
    """Within a transaction, hold back each `insert` until the end. No query sees them meanwhile."""
    waiting: dict[str, list[list[Any]]] = {}
    token = _waiting.set(waiting)
    try:
        yield
    finally:
        _waiting.reset(token)
    with repeating_cursor() as cursor:
        for sql, rows in waiting.items():
            cursor.executemany(sql, rows)


@cache
def _insertion(model: Any) -> tuple[str, list[Any]]:
    meta = model._meta
    refuse_hooks(model, ["save"], [signals.pre_save, signals.post_save])
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    for field in fields:
        is_stamped = getattr(field, "auto_now", False) or getattr(field, "auto_now_add", False)
        if is_stamped or field.has_db_default() or field.generated or field.model is not model:
            raise TypeError(f"{field} is filled in by save() or the database; use save().")
    columns = ", ".join(f'"{field.column}"' for field in fields)
    slots = ", ".join(["%s"] * len(fields))
    return f'INSERT INTO "{meta.db_table}" ({columns}) VALUES ({slots})', fields


def refuse_hooks(model: Any, methods: list[str], sent: list[signals.ModelSignal]) -> None:
    below_model = model.__mro__[: model.__mro__.index(models.Model)]
    if any(name in vars(base) for base in below_model for name in methods) or any(
        signal.has_listeners(model) for signal in sent
    ):
        raise TypeError(f"{model.__name__} relies on {' or '.join(methods)}, or on a signal.")
