"""A developer's machine: HTTP to the server, logins, the checkout, the cache and the spool.

It may use `text` and `base`, and no Django. Hooks load it, so slow imports are local.
"""
