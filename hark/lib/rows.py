"""Insert model instances, without the set-up that the ORM repeats on each call.

No signal is sent and no `save` called, so a model that relies on one is refused with `TypeError`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import signals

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
    connection = connections[DEFAULT_DB_ALIAS]
    sql, fields = _insertion(type(instance))
    values = [
        value
        if value is None or type(value) is plain
        else field.get_db_prep_save(value, connection)
        for field, plain in fields
        for value in [getattr(instance, field.attname)]
    ]
    if (waiting := _waiting.get()) is not None:
        waiting.setdefault(sql, []).append(values)
    else:
        with connection.cursor() as cursor:
            cursor.execute(sql, values)
    instance._state.adding = False
    instance._state.db = DEFAULT_DB_ALIAS


@contextmanager
def inserting_together() -> Iterator[None]:
    """Within a transaction, hold back each `insert` until the end. No query sees them meanwhile."""
    waiting: dict[str, list[list[Any]]] = {}
    token = _waiting.set(waiting)
    try:
        yield
    finally:
        _waiting.reset(token)
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        for sql, rows in waiting.items():
            cursor.executemany(sql, rows)


@cache
def _insertion(model: Any) -> tuple[str, list[Any]]:
    meta = model._meta
    refuse_hooks(model, ["save"], [signals.pre_save, signals.post_save])
    fields = [each for each in meta.concrete_fields if each is not meta.auto_field]
    for each in fields:
        is_stamped = getattr(each, "auto_now", False) or getattr(each, "auto_now_add", False)
        if is_stamped or each.has_db_default() or each.generated or each.model is not model:
            raise TypeError(f"{each} is filled in by save() or the database; use save().")
    columns = ", ".join(f'"{each.column}"' for each in fields)
    slots = ", ".join(["%s"] * len(fields))
    return f'INSERT INTO "{meta.db_table}" ({columns}) VALUES ({slots})', [
        (each, _STORED_AS_IT_IS.get(type(each))) for each in fields
    ]


def refuse_hooks(model: Any, methods: list[str], sent: list[signals.ModelSignal]) -> None:
    below_model = model.__mro__[: model.__mro__.index(models.Model)]
    if any(name in vars(each) for each in below_model for name in methods) or any(
        signal.has_listeners(model) for signal in sent
    ):
        raise TypeError(f"{model.__name__} relies on {' or '.join(methods)}, or on a signal.")
