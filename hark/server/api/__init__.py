"""The REST API. A view parses a request, calls one action or query, and returns JSON."""
