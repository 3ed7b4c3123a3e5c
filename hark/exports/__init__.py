"""The repository's files out: render them, and keep them current.

It may use `records` and the layers below it.
"""
