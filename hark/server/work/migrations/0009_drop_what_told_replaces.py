from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("work", "0008_fill_told")]

    operations = [
        migrations.RemoveField("receipt", "listed"),
        migrations.RemoveField("receipt", "revisions"),
        migrations.DeleteModel("PrivateReceipt"),
        migrations.DeleteModel("Telling"),
    ]
