"""A webhook announces only what is proposed for its workspace from now on."""

from typing import Any

from django.db import migrations


def fill(apps: Any, schema_editor: object) -> None:
    shared = apps.get_model("projects", "Project").objects.filter(holds_workspace_rules=True)
    for rules in shared.exclude(state="deleted"):
        webhooks = apps.get_model("notices", "Webhook").objects
        webhooks.filter(project__workspace=rules.workspace_id).update(
            shared_told_position=rules.chain.position
        )


class Migration(migrations.Migration):
    dependencies = [("notices", "0004_workspace_proposals"), ("projects", "0003_erased_position")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
