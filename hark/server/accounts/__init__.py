"""People, workspaces, invitations, tokens, quotas, and the `Actor`."""
