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
    templates = {
        "sqlite": "EXISTS (SELECT 1 FROM json_each({}) WHERE value = {})",
        "postgresql": "jsonb_exists({}, {}::text)",
    }

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        column, column_params = self.process_lhs(compiler, connection)
        value, value_params = self.process_rhs(compiler, connection)
        sql = self.templates[connection.vendor].format(column, value)
        return sql, [*column_params, *value_params]
