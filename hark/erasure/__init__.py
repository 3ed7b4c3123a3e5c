"""Remove text for good: a whole record, or one secret wherever it is.

It may use `imports`, `work` and the layers below them.
"""
