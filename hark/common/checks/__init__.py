"""Checks: what a rule declares about a change, and the one engine that tests it everywhere.

Hooks load this package, so slow imports are made inside functions.
"""
