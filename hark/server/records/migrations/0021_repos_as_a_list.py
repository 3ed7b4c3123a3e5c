from django.db import migrations

import hark.server.core.fields


class Migration(migrations.Migration):
    dependencies = [("records", "0020_remove_verdict_told_in")]

    operations = [
        migrations.RemoveIndex("record", "record_by_repo"),
        migrations.RenameField("record", "repos", "marks"),
        migrations.AddField("record", "repos", hark.server.core.fields.ListField(null=True)),
    ]
