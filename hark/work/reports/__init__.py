"""What agents report: entries, handoffs and their drafts, lessons and the plan.

It may use `work.sessions` and `records`.
"""
