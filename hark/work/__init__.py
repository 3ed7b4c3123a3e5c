"""Agents at work on a project: their sessions, and what they report.

It may use `records` and the layers below it.
"""
