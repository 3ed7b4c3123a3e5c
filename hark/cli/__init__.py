"""The `hark` command.

Only `server` may use `ops`, and so Django. The rest speaks HTTP through `client`.
"""
