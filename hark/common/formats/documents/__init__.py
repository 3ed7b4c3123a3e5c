"""Read the decision records and instruction files that teams already have.

`reader` is the entry point. It picks `decisions` or `instructions` for a file, and both read its
syntax through `markup`. The words of each human language are in `languages`.

A group is made possessive as `(?>(?:x)*)`, since Python before 3.11.5 gets `(?:x)*+` wrong.
"""
