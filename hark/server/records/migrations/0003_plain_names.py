from django.db import migrations, models


def group_index(name: str, *fields: str) -> list[migrations.operations.base.Operation]:
    index = models.Index(fields=["project", *fields], name=name)
    return [migrations.RemoveIndex("record", name), migrations.AddIndex("record", index)]


class Migration(migrations.Migration):
    """New names in Python alone. No table, column or index changes."""

    dependencies = [("records", "0002_fulltext")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Doubt", "StaleRule"),
                migrations.AlterModelTable("StaleRule", "records_doubt"),
                migrations.RenameField("record", "shelf", "brief_group"),
                migrations.AlterField(
                    "record",
                    "brief_group",
                    models.CharField(blank=True, db_column="shelf", max_length=20),
                ),
                *group_index("shelf_by_change", "brief_group", "pinned", "changed_position"),
                *group_index("shelf_by_time", "brief_group", "occurred_at", "number"),
                *group_index("shelf_by_branch", "branch", "brief_group", "occurred_at", "number"),
                migrations.RenameField("tally", "shelf", "brief_group"),
                migrations.AlterField(
                    "tally", "brief_group", models.CharField(db_column="shelf", max_length=20)
                ),
                migrations.RemoveConstraint("tally", "one_tally_each"),
                migrations.AddConstraint(
                    "tally",
                    models.UniqueConstraint(
                        fields=("project", "brief_group", "acceptance"), name="one_tally_each"
                    ),
                ),
            ]
        )
    ]
