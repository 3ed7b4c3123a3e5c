"""The record: its kinds, fields and models, the trust policy, and what is in force."""
