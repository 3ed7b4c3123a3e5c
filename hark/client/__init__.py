"""All that runs on a developer's machine: the `hark` command and the hooks. It imports no Django.

A hook runs around every edit, so slow imports are made inside functions.
"""
