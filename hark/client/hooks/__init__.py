"""`hark-hook`: what each event of an agent leads to.

It runs around every edit, so each import is paid for: slow ones are made inside functions.
"""
