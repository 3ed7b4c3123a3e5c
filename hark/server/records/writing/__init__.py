"""New revisions: validate a request, apply the trust policy, and change the rows."""
