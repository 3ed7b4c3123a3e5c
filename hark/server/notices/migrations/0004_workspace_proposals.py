from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("notices", "0003_webhook_retries"),
    ]

    operations = [
        migrations.AddField(
            model_name="webhook",
            name="shared_sending_position",
            field=models.PositiveBigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="webhook",
            name="shared_told_position",
            field=models.PositiveBigIntegerField(default=0),
        ),
    ]
