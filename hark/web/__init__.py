"""The pages. A view parses a request, calls one action or query, and renders.

It may use `ops` and every layer below, and no other door.
"""
