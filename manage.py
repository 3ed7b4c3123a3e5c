#!/usr/bin/env python
"""Django's own commands, for work on Hark. Operators use `hark`."""

import os

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hark.settings")
    execute_from_command_line()
