"""Running an installation: serving, migrating, backup, restore, verify and the demo.

It may use every layer but the doors.
"""
