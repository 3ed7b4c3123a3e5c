"""`.hark/checks.json`: the checks in force, for a CI job that has no login."""

import json
from typing import Any

from hark.common.checks.definition import validated, with_paths
from hark.common.errors import Invalid

VERSION = 1


def write_rules(rules: list[dict[str, Any]], *, position: int, event_hash: str) -> str:
    ledger = {"position": position, "hash": event_hash}
    document = {"version": VERSION, "ledger": ledger, "rules": rules}
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def read_rules(text: str) -> list[dict[str, Any]]:
    """Return the file's rules, or raise `Invalid`: a check dropped in silence passes anything."""
    if not text.strip():
        raise Invalid("it is empty.")
    document = parse_json(text)
    version = document.get("version") if isinstance(document, dict) else None
    if version != VERSION:
        raise Invalid(f"its version is {version}, and this Hark reads {VERSION}.")
    rules = document.get("rules")
    if not isinstance(rules, list) or not all(isinstance(rule, dict) for rule in rules):
        raise Invalid("rules must be a list of objects.")
    return [
        {name: str(rule.get(name, "")) for name in ("ref", "title", "directive")}
        | {"checks": with_paths(validated(rule.get("checks")), [])}
        for rule in rules
    ]


def parse_json(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        advice = " In JSON, a pattern's \\ is written \\\\." if "escape" in error.msg else ""
        raise Invalid(f"it is not JSON: {error}.{advice}") from None
    except (ValueError, RecursionError):
        raise Invalid("it is not JSON in UTF-8.") from None
