"""Link each promoted rule to its copy, and return to the queue what waits on an absent author."""

import re
from datetime import timedelta
from typing import Any

from django.db import migrations

NOTE = re.compile(r"It is now the workspace's rule WS-[A-Z]+-(\d+)\.")
RULES = ("decision", "non_goal", "convention", "skill")
WITH_AUTHOR = 7
RULE = 1
OTHER = 2


def fill(apps: Any, schema_editor: object) -> None:
    revisions = apps.get_model("records", "Revision").objects
    for retirement in revisions.filter(retires=True, state="accepted", change_note__contains="WS-"):
        if named := NOTE.fullmatch(retirement.change_note):
            copies = revisions.filter(
                project__workspace=retirement.project.workspace_id,
                project__holds_workspace_rules=True,
                record__kind=retirement.record.kind,
                record__number=named[1],
                author=retirement.author_id,
                created_at__range=(
                    retirement.created_at - timedelta(minutes=1),
                    retirement.created_at,
                ),
            )
            if copy := copies.order_by("number").last():
                apps.get_model("records", "Promotion").objects.create(
                    retirement=retirement, copy=copy
                )
    for sent_back in revisions.filter(state="proposed", urgency=WITH_AUTHOR, by_service=False):
        author = sent_back.author
        if sent_back.first_author not in ("", author.name or author.email.partition("@")[0]):
            apps.get_model("records", "Verdict").objects.filter(revision=sent_back).delete()
            sent_back.urgency = RULE if sent_back.record.kind in RULES else OTHER
            sent_back.save(update_fields=["urgency"])


class Migration(migrations.Migration):
    dependencies = [("records", "0015_promotions"), ("projects", "0003_erased_position")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
