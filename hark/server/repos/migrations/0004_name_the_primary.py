from typing import Any

from django.db import migrations

from hark.common.text.remotes import remote_name, suggested_name


def name_each(apps: Any, schema_editor: object) -> None:
    for repository in apps.get_model("repos", "Repository").objects.all():
        repository.project_id = repository.pk
        repository.name = suggested_name(repository.location) if repository.location else ""
        repository.known_as = remote_name(repository.location) if repository.export_branch else ""
        repository.save()


class Migration(migrations.Migration):
    dependencies = [("repos", "0003_own_id")]

    operations = [migrations.RunPython(name_each, migrations.RunPython.noop)]
