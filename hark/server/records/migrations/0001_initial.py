import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import hark.server.core.clock
import hark.server.records.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
        ("repos", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Record",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("kind", models.CharField(max_length=20)),
                ("number", models.PositiveIntegerField()),
                ("key", models.TextField(blank=True)),
                ("is_personal", models.BooleanField(default=False)),
                ("acceptance", models.CharField(default="proposed", max_length=15)),
                (
                    "applicability",
                    models.CharField(
                        choices=[
                            ("current", "Current"),
                            ("superseded", "Superseded"),
                            ("retired", "Retired"),
                            ("lapsed", "Lapsed"),
                            ("erased", "Erased"),
                        ],
                        default="current",
                        max_length=10,
                    ),
                ),
                ("pinned", models.BooleanField(default=False)),
                ("occurred_at", models.DateTimeField(default=hark.server.core.clock.now)),
                ("created_position", models.PositiveBigIntegerField()),
                ("changed_position", models.PositiveBigIntegerField(default=0)),
                ("shelf", models.CharField(blank=True, max_length=20)),
                ("branch", models.TextField(blank=True)),
                (
                    "accepted_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="records",
                        to="projects.project",
                    ),
                ),
                (
                    "superseded_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="superseded",
                        to="records.record",
                    ),
                ),
                (
                    "tied_to",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="IndexSize",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="projects.project",
                    ),
                ),
                ("records", models.IntegerField(default=0)),
                ("terms", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("retires", models.BooleanField(default=False)),
                ("title", models.TextField()),
                ("body", models.TextField(blank=True)),
                ("rationale", models.TextField(blank=True)),
                ("rejected_alternatives", models.JSONField(default=list)),
                ("scope_paths", models.JSONField(default=list)),
                ("scope_area", models.TextField(blank=True)),
                ("keywords", models.JSONField(default=list)),
                ("evidence", models.JSONField(default=list)),
                ("owner", models.TextField(blank=True)),
                ("source", models.TextField(blank=True)),
                ("review_by", models.DateField(null=True)),
                ("outcome", models.TextField(blank=True)),
                ("do_instead", models.TextField(blank=True)),
                ("what_changed", models.TextField(blank=True)),
                ("whats_next", models.TextField(blank=True)),
                ("watch_out_for", models.TextField(blank=True)),
                ("links", models.JSONField(default=list)),
                ("lessons", models.JSONField(default=list)),
                ("approach", models.TextField(blank=True)),
                ("tests_before_ship", models.BooleanField(null=True)),
                ("failure", models.TextField(blank=True)),
                ("by_agent", models.BooleanField()),
                ("client", models.CharField(blank=True, max_length=100)),
                ("session_id", models.UUIDField(db_index=True, null=True)),
                ("branch", models.TextField(blank=True)),
                ("is_draft", models.BooleanField(default=False)),
                ("change_note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=hark.server.core.clock.now)),
                ("first_author", models.CharField(blank=True, max_length=300)),
                ("first_decided_by", models.CharField(blank=True, max_length=300)),
                ("state", models.CharField(default="proposed", max_length=15)),
                ("review_reason", models.TextField()),
                ("declared_conflicts", models.JSONField(default=list)),
                ("may_conflict_with", models.JSONField(default=list)),
                ("decided_at", models.DateTimeField(null=True)),
                ("verdict_reason", models.TextField(blank=True)),
                (
                    "urgency",
                    models.PositiveSmallIntegerField(
                        choices=[(0, "Conflict"), (1, "Rule"), (2, "Other"), (3, "Feed")], default=2
                    ),
                ),
                (
                    "salt",
                    models.CharField(default=hark.server.records.models.new_salt, max_length=32),
                ),
                ("fingerprint", models.CharField(max_length=64)),
                ("area_key", models.CharField(blank=True, max_length=16)),
                ("retry_key", models.CharField(blank=True, max_length=64)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "base",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="records.revision",
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="projects.project",
                    ),
                ),
                (
                    "record",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="records.record",
                    ),
                ),
                (
                    "supersedes",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="records.record",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Original",
            fields=[
                (
                    "revision",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="records.revision",
                    ),
                ),
                ("form", models.CharField(max_length=15)),
                ("text", models.TextField()),
                ("fingerprint", models.CharField(db_index=True, max_length=64)),
            ],
        ),
        migrations.AddField(
            model_name="record",
            name="pending",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="records.revision",
            ),
        ),
        migrations.AddField(
            model_name="record",
            name="revision",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="records.revision"
            ),
        ),
        migrations.CreateModel(
            name="Citation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("index", models.PositiveSmallIntegerField()),
                ("tag", models.TextField(blank=True)),
                ("merged", models.BooleanField(default=False)),
                (
                    "commit",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="repos.commit",
                    ),
                ),
                (
                    "publication",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="repos.publication",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="citations",
                        to="records.revision",
                    ),
                ),
            ],
            options={
                "ordering": ["index"],
            },
        ),
        migrations.CreateModel(
            name="SearchEntry",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("kind", models.CharField(max_length=20)),
                ("number", models.PositiveIntegerField()),
                ("title", models.TextField()),
                ("cues", models.TextField()),
                ("text", models.TextField()),
                ("paths", models.TextField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
                (
                    "record",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="search_entry",
                        to="records.record",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Snooze",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("until", models.DateTimeField()),
                (
                    "revision",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="snoozes",
                        to="records.revision",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("shelf", models.CharField(max_length=20)),
                ("acceptance", models.CharField(max_length=15)),
                ("records", models.IntegerField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="WordCount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("term", models.TextField()),
                ("records", models.IntegerField()),
                ("rules", models.IntegerField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AreaMerge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=16)),
                ("into", models.CharField(blank=True, max_length=16)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="area_merges",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("project", "key"), name="one_merge_an_area")
                ],
            },
        ),
        migrations.CreateModel(
            name="Doubt",
            fields=[
                (
                    "record",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="records.record",
                    ),
                ),
                ("reason", models.TextField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="records.revision",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Statement",
            fields=[
                (
                    "record",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="records.record",
                    ),
                ),
                ("path", models.TextField()),
                ("seen_at", models.DateTimeField(default=hark.server.core.clock.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="statements",
                        to="projects.project",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="records.revision",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveBigIntegerField()),
                ("at", models.DateTimeField(default=hark.server.core.clock.now)),
                ("verb", models.CharField(max_length=20)),
                ("by", models.CharField(max_length=300)),
                ("note", models.TextField(blank=True)),
                (
                    "salt",
                    models.CharField(default=hark.server.records.models.new_salt, max_length=32),
                ),
                ("cause", models.PositiveBigIntegerField(null=True)),
                ("subject", models.PositiveIntegerField(null=True)),
                ("shown", models.PositiveIntegerField()),
                ("pending", models.PositiveIntegerField(null=True)),
                ("acceptance", models.CharField(max_length=15)),
                (
                    "applicability",
                    models.CharField(
                        choices=[
                            ("current", "Current"),
                            ("superseded", "Superseded"),
                            ("retired", "Retired"),
                            ("lapsed", "Lapsed"),
                            ("erased", "Erased"),
                        ],
                        max_length=10,
                    ),
                ),
                ("superseded_by", models.CharField(blank=True, max_length=20)),
                ("pinned", models.BooleanField()),
                ("judged_by", models.CharField(blank=True, max_length=300)),
                ("judged_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="projects.project",
                    ),
                ),
                (
                    "record",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="records.record",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["project", "position"], name="change_by_position"),
                    models.Index(fields=["project", "at"], name="change_by_time"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("record", "position"), name="one_change_an_event"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(fields=["project", "fingerprint"], name="revision_by_text"),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(fields=["project", "retry_key"], name="revision_by_retry"),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(fields=["project", "decided_at"], name="revision_by_verdict"),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(
                fields=["project", "state", "urgency", "created_at"], name="revision_queue"
            ),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(
                condition=models.Q(("area_key__gt", "")),
                fields=["project", "area_key"],
                name="revision_by_area",
            ),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(
                fields=("record", "number"), name="one_revision_a_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "proposed")),
                fields=("record",),
                name="one_pending_revision",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                fields=["project", "shelf", "pinned", "changed_position"], name="shelf_by_change"
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                fields=["project", "shelf", "occurred_at", "number"], name="shelf_by_time"
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                fields=["project", "branch", "shelf", "occurred_at", "number"],
                name="shelf_by_branch",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["project", "created_position"], name="record_by_age"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                fields=["project", "kind", "changed_position"], name="record_by_change"
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                fields=["project", "kind", "occurred_at", "number"], name="record_by_time"
            ),
        ),
        migrations.AddConstraint(
            model_name="record",
            constraint=models.UniqueConstraint(
                fields=("project", "kind", "number"), name="one_record_a_ref"
            ),
        ),
        migrations.AddConstraint(
            model_name="record",
            constraint=models.UniqueConstraint(
                condition=models.Q(models.Q(("key", ""), _negated=True), ("tied_to", None)),
                fields=("project", "key"),
                name="one_record_a_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="record",
            constraint=models.UniqueConstraint(
                condition=models.Q(("key", ""), _negated=True),
                fields=("project", "key", "tied_to"),
                name="one_key_a_tie",
            ),
        ),
        migrations.AddConstraint(
            model_name="record",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("kind__in", ("decision", "non_goal", "convention", "skill")), _negated=True
                    ),
                    ("acceptance__in", ["proposed", "rejected"]),
                    models.Q(("acceptance", "accepted"), ("accepted_by__isnull", False)),
                    _connector="OR",
                ),
                name="only_a_person_puts_a_rule_in_force",
            ),
        ),
        migrations.AddIndex(
            model_name="searchentry",
            index=models.Index(
                condition=models.Q(("paths__gt", "")),
                fields=["project", "kind"],
                name="entry_scoped",
            ),
        ),
        migrations.AddConstraint(
            model_name="snooze",
            constraint=models.UniqueConstraint(fields=("revision", "user"), name="one_snooze_each"),
        ),
        migrations.AddConstraint(
            model_name="tally",
            constraint=models.UniqueConstraint(
                fields=("project", "shelf", "acceptance"), name="one_tally_each"
            ),
        ),
        migrations.AddConstraint(
            model_name="wordcount",
            constraint=models.UniqueConstraint(fields=("project", "term"), name="one_count_a_term"),
        ),
    ]
