from django.db import migrations, models

import hark.server.core.clock


class Migration(migrations.Migration):
    dependencies = [
        ("records", "0016_fill_promotions"),
    ]

    operations = [
        migrations.AddField(
            model_name="breach",
            name="found_at",
            field=models.DateTimeField(default=hark.server.core.clock.now),
        ),
        migrations.AddField(
            model_name="breach",
            name="is_mended",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="checktrial",
            name="today_tips",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="checkwatch",
            name="broken_at",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="checkwatch",
            name="unseen_from",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="closure",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("withdrawn", "Withdrawn"),
                    ("reported_done", "Reported"),
                    ("dismissed", "Dismissed"),
                    ("promoted", "Promoted"),
                    ("mended", "Mended"),
                    ("kept", "Kept"),
                ],
                max_length=15,
            ),
        ),
    ]
