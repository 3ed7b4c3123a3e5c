"""What only people do: the inbox, verdicts, undo, stale rules and erasure.

It may use all the rest of `records`.
"""
