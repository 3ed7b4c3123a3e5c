"""The record: its kinds, fields and models, the trust policy, and what is in force.

It may use `repos` and the layers below it, and knows nothing of sessions.
"""
