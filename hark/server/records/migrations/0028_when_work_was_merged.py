from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("records", "0027_order_and_mending"),
        ("repos", "0010_kept_bodies"),
    ]

    operations = [
        migrations.AddField(
            model_name="citation",
            name="merged_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddIndex(
            model_name="citation",
            index=models.Index(
                condition=models.Q(("merged_at__isnull", False)),
                fields=["merged_at"],
                name="citation_by_merge",
            ),
        ),
    ]
