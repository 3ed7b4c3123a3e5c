from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0003_checked_position"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="verification",
            name="whole_at",
        ),
    ]
