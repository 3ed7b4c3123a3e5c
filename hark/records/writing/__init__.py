"""New revisions: validate a request, apply the trust policy, and change the rows.

It may use `records.search` and `records.reading`.
"""
