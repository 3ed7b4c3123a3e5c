"""Normalise what clients send, before allauth's stricter views read it."""

from django.http import QueryDict


def edited(parameters: QueryDict, **changes: str | None) -> QueryDict:
    """Return a copy with the changes; None removes a parameter."""
    copy = parameters.copy()
    for name, value in changes.items():
        if value is None:
            copy.pop(name, None)
        else:
            copy[name] = value
    return copy


def known_scopes(requested: str) -> str:
    """Drop scopes such as `offline_access`. Writing is on offer unless only `read` was asked."""
    words = requested.split()
    return "read" if "read" in words and "write" not in words else "read write"
