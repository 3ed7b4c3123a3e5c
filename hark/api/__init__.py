"""The REST API. A view parses a request, calls one action or query, and returns JSON.

It may use `ops` and every layer below, and no other door.
"""
