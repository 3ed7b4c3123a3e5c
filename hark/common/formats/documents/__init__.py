"""Read the decision records and instruction files that teams already have.

A group is made possessive as `(?>(?:x)*)`, since Python before 3.11.5 gets `(?:x)*+` wrong.
"""
