from django.db import migrations


class Migration(migrations.Migration):
    """The model moves to `archives`. Its table stays as it is."""

    dependencies = [("imports", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("Restore")])
    ]
