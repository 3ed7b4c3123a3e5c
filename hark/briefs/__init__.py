"""Choose and word what an agent is told.

It may use `work` and the layers below it.
"""
