"""Keep the plan true: its lists, closing items and warnings, and features.

It may use `work.sessions` and the layers below.
"""
