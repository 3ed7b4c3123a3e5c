"""Projects, and who may reach them.

It may use `accounts` and the layers below it.
"""
