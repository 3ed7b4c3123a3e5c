import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Commit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sha", models.CharField(max_length=64)),
                ("subject", models.CharField(max_length=300)),
                ("author", models.CharField(max_length=100)),
                ("committed_at", models.DateTimeField()),
                ("paths", models.JSONField(default=list)),
                ("is_work", models.BooleanField()),
                ("merged", models.BooleanField(default=False)),
                ("removed", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["-committed_at", "-id"],
            },
        ),
        migrations.CreateModel(
            name="BranchCommit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("branch", models.TextField(db_index=True)),
                (
                    "commit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="branches",
                        to="repos.commit",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Repository",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="repository",
                        serialize=False,
                        to="projects.project",
                    ),
                ),
                ("location", models.CharField(blank=True, max_length=1000)),
                ("export", models.BooleanField(default=False)),
                ("default_branch", models.TextField(blank=True)),
                ("refs", models.JSONField(null=True)),
                ("synced_at", models.DateTimeField(null=True)),
                ("sync_error", models.TextField(blank=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("location", ""), _negated=True),
                        fields=("location",),
                        name="one_project_a_location",
                    )
                ],
            },
        ),
        migrations.AddField(
            model_name="commit",
            name="repository",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="commits",
                to="repos.repository",
            ),
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField(db_index=True)),
                (
                    "commit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tags",
                        to="repos.commit",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="commit",
            index=models.Index(fields=["repository", "committed_at"], name="commit_by_date"),
        ),
        migrations.AddConstraint(
            model_name="commit",
            constraint=models.UniqueConstraint(fields=("repository", "sha"), name="one_row_a_sha"),
        ),
    ]
