from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("records", "0018_earlier_breaches")]

    operations = [
        migrations.AddField("verdict", "client", models.CharField(blank=True, max_length=100)),
    ]
