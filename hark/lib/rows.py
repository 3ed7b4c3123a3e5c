"""Model instances from rows and back, without the set-up that the ORM repeats on each call.

Neither way sends a signal or calls a model's `__init__` or `save`, so a model that relies on one
is refused with `TypeError`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import signals
from django.db.models.base import ModelState

Builder = Callable[[Sequence[Any]], models.Model | None]

_waiting = ContextVar[dict[str, list[list[Any]]] | None]("waiting", default=None)
_STORED_AS_IT_IS: dict[type, type] = {
    models.TextField: str,
    models.CharField: str,
    models.BooleanField: bool,
    models.PositiveIntegerField: int,
    models.PositiveBigIntegerField: int,
}


def builder(klass_info: dict[str, Any], select: Sequence[Any]) -> Builder:
    """Take a compiler's account of its columns, and return what makes an instance of a row."""
    model = klass_info["model"]
    positions = klass_info["select_fields"]
    if klass_info.get("reverse"):
        raise TypeError("A compiled query cannot use select_related() on a reverse relation.")
    _refuse_hooks(model, ["__init__", "from_db"], [signals.pre_init, signals.post_init])
    names = [select[at][0].target.attname for at in positions]
    key = positions[names.index(model._meta.pk.attname)]
    own = slice(positions[0], positions[-1] + 1)
    related = {
        each["field"].cache_name: builder(each, select)
        for each in klass_info.get("related_klass_infos", ())
    }

    def build(row: Sequence[Any]) -> models.Model | None:
        if row[key] is None:  # an outer join found nothing
            return None
        instance: models.Model = model.__new__(model)
        vars(instance).update(zip(names, row[own], strict=True), _state=ModelState())
        _mark_stored(instance)
        instance._state.fields_cache = {name: make(row) for name, make in related.items()}
        return instance

    return build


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
    _mark_stored(instance)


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
    _refuse_hooks(model, ["save"], [signals.pre_save, signals.post_save])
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


def _refuse_hooks(model: Any, methods: list[str], sent: list[signals.ModelSignal]) -> None:
    below_model = model.__mro__[: model.__mro__.index(models.Model)]
    if any(name in vars(each) for each in below_model for name in methods) or any(
        signal.has_listeners(model) for signal in sent
    ):
        raise TypeError(f"{model.__name__} relies on {' or '.join(methods)}, or on a signal.")


def _mark_stored(instance: models.Model) -> None:
    instance._state.adding = False
    instance._state.db = DEFAULT_DB_ALIAS
