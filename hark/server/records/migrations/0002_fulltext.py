from django.db import migrations

from hark.server.records import fulltext


class Migration(migrations.Migration):
    dependencies = [("records", "0001_initial")]

    operations = [
        migrations.RunPython(
            lambda apps, editor: fulltext.install(editor.connection),
            lambda apps, editor: fulltext.remove(editor.connection),
        )
    ]
