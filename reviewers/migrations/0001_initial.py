import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import reviewers.breaker
import reviewhub.core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Reviewer",
            fields=[
                ("id", models.CharField(max_length=64, primary_key=True, serialize=False)),
                (
                    "keeper",
                    models.CharField(
                        choices=[
                            ("nobody", "Built in"),
                            ("file", "Defined by a file"),
                            ("browser", "Edited in the browser"),
                        ],
                        default="nobody",
                        max_length=8,
                    ),
                ),
                (
                    "health",
                    models.CharField(
                        choices=[
                            ("healthy", "Healthy"),
                            ("degraded", "Degraded"),
                            ("open", "Open"),
                            ("probe", "Probe"),
                            ("recovered", "Recovered"),
                        ],
                        default=reviewers.breaker.Health["HEALTHY"],
                        max_length=10,
                    ),
                ),
                ("health_reason", models.TextField(blank=True)),
                ("recent_calls", models.CharField(blank=True, max_length=40)),
                ("recent_labels", models.CharField(blank=True, max_length=40)),
                ("record", reviewhub.core.fields.DocumentField(default=dict)),
                (
                    "opened_by_hand",
                    models.BooleanField(default=False, help_text="Only an admin's probe or reset closes it."),
                ),
                ("probe_at", models.DateTimeField(null=True)),
                ("failed_probes", models.PositiveIntegerField(default=0)),
                (
                    "back_since",
                    models.DateTimeField(help_text="Set until the panels that it held up have resumed.", null=True),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("case_id", models.BigIntegerField(db_index=True)),
                ("domain_id", models.CharField(max_length=64)),
                ("case_type", models.CharField(max_length=64)),
                (
                    "judgement",
                    models.CharField(
                        choices=[
                            ("reasonable", "Reasonable at the time"),
                            ("correct", "Correct today"),
                            ("compliant", "Compliant with policy"),
                            ("outcome", "How it turned out"),
                        ],
                        default="reasonable",
                        max_length=12,
                    ),
                ),
                ("truth", models.CharField(max_length=16)),
                (
                    "drawn",
                    models.BooleanField(default=False, help_text="Given blind, for a case that was drawn for audit."),
                ),
                (
                    "escalated",
                    models.BooleanField(default=False, help_text="A person saw it only because the panel was divided."),
                ),
                (
                    "votes",
                    reviewhub.core.fields.DocumentField(
                        default=list, help_text="[role, reviewer version, verdict] for each blind review."
                    ),
                ),
                ("author", models.CharField(max_length=150)),
                ("note", models.TextField(blank=True)),
                ("at", models.DateTimeField()),
                ("uncounted_since", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("uncounted_since__isnull", False)),
                        fields=["uncounted_since"],
                        name="labels_to_count",
                    ),
                    models.Index(fields=["domain_id", "at"], name="labels_of_domain"),
                ],
            },
        ),
        migrations.CreateModel(
            name="ReviewerVersion",
            fields=[
                ("id", models.CharField(help_text="reviewer@number", max_length=80, primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("document", reviewhub.core.fields.DocumentField()),
                ("prompts", reviewhub.core.fields.DocumentField(default=dict)),
                ("digest", models.CharField(max_length=40)),
                ("author", models.CharField(max_length=150)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "reviewer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="versions", to="reviewers.reviewer"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="reviewer",
            name="version",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="reviewers.reviewerversion",
            ),
        ),
        migrations.CreateModel(
            name="StoredCalibration",
            fields=[
                (
                    "id",
                    models.CharField(
                        help_text="reviewer@version/number", max_length=100, primary_key=True, serialize=False
                    ),
                ),
                ("version", models.CharField(max_length=80)),
                ("number", models.PositiveIntegerField()),
                (
                    "places",
                    reviewhub.core.fields.DocumentField(
                        help_text="By role/domain/case type, or a start of that: weights, base and labels."
                    ),
                ),
                (
                    "correlations",
                    reviewhub.core.fields.DocumentField(
                        default=dict, help_text="Of its errors with those of other reviewer versions."
                    ),
                ),
                ("at", models.DateTimeField()),
            ],
            options={
                "indexes": [models.Index(fields=["version", "at"], name="calibrations_in_order")],
            },
        ),
        migrations.AddConstraint(
            model_name="reviewerversion",
            constraint=models.UniqueConstraint(fields=("reviewer", "number"), name="one_version_per_number"),
        ),
    ]
