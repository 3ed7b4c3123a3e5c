"""A whole project out as JSON Lines, and back in as a new project.

It may use `work` and the layers below it.
"""
