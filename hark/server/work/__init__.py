"""Agents at work on a project: their sessions, and what they report."""
