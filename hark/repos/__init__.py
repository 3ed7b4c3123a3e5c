"""Linked repositories: git, forges, and the commits and releases that they show.

It may use `projects` and the layers below it, and knows nothing of records.
"""
