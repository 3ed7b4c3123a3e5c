"""Keep the reasons for earlier rejections for their authors. Only the recent ones count as news."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import migrations
from django.utils import timezone


def keep_rejections(apps: Any, schema_editor: object) -> None:
    revisions, changes, verdicts = (
        apps.get_model("records", name).objects for name in ("Revision", "Change", "Verdict")
    )
    rejected = revisions.filter(
        state="rejected", first_author="", original=None, is_draft=False, record__is_personal=False
    )
    recently = timezone.now() - timedelta(days=14)
    for revision in rejected.exclude(verdict_reason="").iterator():
        rejections = changes.filter(record=revision.record_id, verb="rejected")
        if change := rejections.filter(subject=revision.number).order_by("position").last():
            verdicts.create(
                project_id=revision.project_id,
                user_id=revision.author_id,
                revision=revision,
                position=change.position,
                at=change.at,
                kind="rejected",
                by=change.by,
                is_own=revision.author_id == revision.decided_by_id,
                comment=revision.verdict_reason,
                told_in=None if change.at > recently else UUID(int=0),
            )


class Migration(migrations.Migration):
    dependencies = [("records", "0009_conversation")]

    operations = [migrations.RunPython(keep_rejections, migrations.RunPython.noop)]
