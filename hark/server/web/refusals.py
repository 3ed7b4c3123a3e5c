"""Word a refusal for a page. Actions name their arguments, and a page has labels for those."""

import re
from collections.abc import Mapping

from hark.common.errors import Refusal
from hark.server.records.fields import FIELDS

_LABELS = {name: field.label for name, field in FIELDS.items()}
_ARGUMENT = re.compile(r"^[a-z]+\b(?!_)|(?<![\w/.“'-])[a-z]+(?:_[a-z]+)+(?![\w/”'-]|\.\w)")


def for_a_person(refusal: Refusal, labels: Mapping[str, str] | None = None) -> str:
    """Return the cause, with each argument's name replaced by its field's label."""
    known = {**_LABELS, **(labels or {})}
    if (field := getattr(refusal, "field", None)) and field not in known:
        known[field] = field.replace("_", " ").capitalize()
    return _ARGUMENT.sub(
        lambda match: f"“{known[match[0]]}”" if match[0] in known else match[0], refusal.cause
    )
