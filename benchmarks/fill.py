"""Add entries to the first project of a stopped Hark: `python -m benchmarks.fill FROM TO`."""

import gc
import os
import sys

import django
from django.db import connection

from benchmarks.prose import Writer

# Of every twenty entries
KINDS = [
    *[("decision", "accepted")] * 2,
    *[("note", "auto_approved")] * 12,
    *[("handoff", "auto_approved")] * 2,
    *[("attempt", "auto_approved")] * 2,
    *[("note", "proposed"), ("handoff", "proposed")],
]


def texts(start, stop):
    writer = Writer(start)
    for number in range(start, stop):
        yield number, writer.sentence(), writer.paragraph()


def entries(start, stop):
    from hark.server.records.fields import Content

    for number, title, text in texts(start, stop):
        kind, state = KINDS[number % len(KINDS)]
        fields = {"rationale" if kind == "decision" else "body": text}
        if kind == "decision" and number % 60 == 0:
            fields["scope_paths"] = [f"app{number % 97}/part{number % 89}/**"]
        yield kind, Content(title=title, **fields), state


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "hark.settings"
    django.setup()

    from hark.server.accounts.models import User
    from hark.server.projects.models import Project
    from tests.bulk import analyse, fill

    gc.set_threshold(100_000)
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA cache_size=-1000000")
    fill(Project.objects.first(), User.objects.get(), entries(*map(int, sys.argv[1:])))
    analyse()
