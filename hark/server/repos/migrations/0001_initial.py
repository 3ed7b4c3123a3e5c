import django.db.models.deletion
from django.db import migrations, models

import hark.server.core.clock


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
                ("at", models.DateTimeField()),
                ("paths", models.JSONField(default=list)),
                ("is_work", models.BooleanField()),
                ("merged", models.BooleanField(default=False)),
                ("removed", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["-at", "-id"],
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
                ("export_branch", models.TextField(blank=True)),
                ("is_trusted", models.BooleanField(default=False)),
                ("token", models.TextField(blank=True)),
                ("token_user", models.TextField(blank=True)),
                ("deploy_key", models.TextField(blank=True)),
                ("public_key", models.TextField(blank=True)),
                ("forge", models.CharField(blank=True, max_length=20)),
                ("forge_state", models.JSONField(default=dict)),
                ("forge_error", models.TextField(blank=True)),
                ("throttled_until", models.DateTimeField(null=True)),
                ("export_awaits_merge", models.BooleanField(default=False)),
                ("default_branch", models.TextField(blank=True)),
                ("refs", models.JSONField(null=True)),
                ("tried_at", models.DateTimeField(null=True)),
                ("synced_at", models.DateTimeField(null=True)),
                ("sync_error", models.TextField(blank=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(
                            models.Q(("location", ""), _negated=True), ("export_branch", "")
                        ),
                        fields=("location",),
                        name="one_project_a_folder",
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
        migrations.CreateModel(
            name="Publication",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("pull_request", "Pull request"), ("release", "Release")],
                        max_length=15,
                    ),
                ),
                ("key", models.TextField(db_index=True)),
                ("subject", models.CharField(max_length=300)),
                ("author", models.CharField(max_length=100)),
                ("at", models.DateTimeField()),
                ("url", models.TextField()),
                ("merged", models.BooleanField()),
                ("removed", models.BooleanField(default=False)),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="publications",
                        to="repos.repository",
                    ),
                ),
            ],
            options={
                "ordering": ["-at", "-id"],
                "indexes": [models.Index(fields=["repository", "at"], name="publication_by_date")],
                "constraints": [
                    models.UniqueConstraint(fields=("repository", "url"), name="one_row_a_url")
                ],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=100)),
                ("at", models.DateTimeField(default=hark.server.core.clock.now)),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="repos.repository",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("repository", "key"), name="one_delivery")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="commit",
            index=models.Index(fields=["repository", "at"], name="commit_by_date"),
        ),
        migrations.AddConstraint(
            model_name="commit",
            constraint=models.UniqueConstraint(fields=("repository", "sha"), name="one_row_a_sha"),
        ),
    ]
