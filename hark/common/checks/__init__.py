"""Checks: what a rule declares about a change, and the one engine that tests it everywhere.
It may use `text` and `base`, and no Django. Hooks load it, so slow imports are local.
"""
