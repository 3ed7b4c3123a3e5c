"""Work out, for what release 0.1 stored, the columns that are not in the ledger."""

from typing import Any

from django.db import migrations
from django.db.models import Count, OuterRef, Subquery

from hark.common.text.mentions import telling_terms
from hark.common.text.plain import excerpt, items, line_key

PLAN_LISTS = ("blocker", "in_progress", "next_up", "open_question")
DONE_NOTES = ("Done.", "An agent left it out of its list.")
APPROVED = ("accepted", "observed", "auto_approved")


def mark_plan_items(apps: Any, schema_editor: object) -> None:
    records, revisions, tallies = (
        apps.get_model("records", name).objects for name in ("Record", "Revision", "Tally")
    )
    retiring = revisions.filter(record__kind__in=PLAN_LISTS, retires=True)
    retiring.filter(change_note__in=DONE_NOTES).update(finishes=True)
    planned = records.filter(kind__in=PLAN_LISTS).exclude(applicability="erased")
    last = retiring.filter(record=OuterRef("pk"), state__in=APPROVED).order_by("-number")
    ended = planned.filter(applicability="retired").alias(how=Subquery(last.values("finishes")[:1]))
    ended.filter(how=True).update(done=True)
    for pk, title in list(planned.values_list("pk", "revision__title")):
        records.filter(pk=pk).update(step_key=line_key(title))

    current = planned.filter(applicability="current")
    current.filter(kind="blocker", acceptance="proposed").update(brief_group="blocker")
    current.filter(pending__finishes=True).update(brief_group="reported_done")
    groups = (*PLAN_LISTS, "reported_done")
    tallies.filter(brief_group__in=groups).delete()
    columns = ("project_id", "brief_group", "acceptance")
    for row in records.filter(brief_group__in=groups).values(*columns).annotate(n=Count("*")):
        tallies.create(records=row.pop("n"), **row)


def add_handoff_lines(apps: Any, schema_editor: object) -> None:
    lines = apps.get_model("records", "HandoffLine").objects
    handoffs = apps.get_model("records", "Record").objects.filter(brief_group="handoff")
    for handoff in handoffs.select_related("revision__author").iterator(200):
        revision = handoff.revision
        shared = {"project_id": handoff.project_id, "handoff": handoff}
        shared["written_at"] = handoff.occurred_at
        name = revision.author.name or revision.author.email.partition("@")[0]
        for number, text in enumerate(items(revision.watch_out_for)[:200], 1):
            lines.create(
                **shared,
                number=number,
                state="standing",
                key=line_key(text),
                ref=f"H-{handoff.number}.{number}",
                text=excerpt(text, 1000),
                terms=" ".join(telling_terms(text[:1000])),
                acceptance=handoff.acceptance,
                author_id=None if revision.first_author else revision.author_id,
                credit=" via ".join(filter(None, [revision.first_author or name, revision.client])),
            )
        if handoff.acceptance == "accepted" and (revision.by_agent or revision.number > 1):
            for number, text in enumerate(items(revision.whats_next)[:200], 1):
                lines.create(**shared, number=number, state="judged_step", key=line_key(text))


class Migration(migrations.Migration):
    dependencies = [("records", "0007_plan")]

    operations = [
        migrations.RunPython(mark_plan_items, migrations.RunPython.noop),
        migrations.RunPython(add_handoff_lines, migrations.RunPython.noop),
    ]
