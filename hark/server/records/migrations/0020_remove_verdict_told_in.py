from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("records", "0019_verdict_client"), ("work", "0008_fill_told")]

    operations = [migrations.RemoveField("verdict", "told_in")]
