"""The pages. A view parses a request, calls one action or query, and renders."""
