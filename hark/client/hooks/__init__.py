"""`hark-hook`: an adapter for each harness, and what each event does.
It may use `client`, `checks`, `text` and `base`, and no Django. It runs around every edit, so each
import is paid for: slow ones are local.
"""
