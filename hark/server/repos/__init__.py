"""Linked repositories: git, forges, and the commits and releases that they show."""
