"""People, workspaces, invitations, tokens, quotas, and the `Actor`.

It may use `jobs` and the layers below it.
"""
