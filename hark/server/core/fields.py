"""A column that holds a short list of strings, and can be searched on both databases."""

from typing import Any

from django.db import models


class ListField(models.JSONField):
    pass


@ListField.register_lookup
class Lists(models.Lookup):
    """`repos__lists="web"`. Django's own `contains` does not work on SQLite."""

    lookup_name = "lists"
    prepare_rhs = False

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return self._as(
            "EXISTS (SELECT 1 FROM json_each({}) WHERE value = {})", compiler, connection
        )

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return self._as("jsonb_exists({}, {}::text)", compiler, connection)

    def _as(self, template: str, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, column_params = self.process_lhs(compiler, connection)
        value, value_params = self.process_rhs(compiler, connection)
        return template.format(column, value), [*column_params, *value_params]
