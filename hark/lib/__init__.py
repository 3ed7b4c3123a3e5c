"""Plumbing for any server layer: clock, database, cache, outbound HTTP, encryption.

It may use Django, `text` and `base`, and no model.
"""
