"""The write gate, the hash chain, and its check.

It may use `lib`, and knows no model but its own.
"""
