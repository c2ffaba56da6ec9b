import django.db.models.deletion
from django.db import migrations, models

import reviewhub.core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0001_initial"),
        ("policies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Effect",
            fields=[
                (
                    "digest",
                    models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
                ),
                ("erased", models.BooleanField(default=False)),
                (
                    "queue",
                    models.CharField(
                        help_text="Whom it calls. Each queue has its own slots in a worker.", max_length=80
                    ),
                ),
                ("rank", models.BigIntegerField()),
                ("due_at", models.DateTimeField(null=True)),
                ("lease", models.CharField(default="", max_length=16)),
                ("key", reviewhub.core.fields.KeyField(max_length=48, primary_key=True, serialize=False)),
                ("decision_version", models.PositiveIntegerField()),
                ("position", models.PositiveIntegerField()),
                ("action", models.CharField(max_length=500)),
                ("target", models.CharField(default="", max_length=500)),
                ("via", models.CharField(max_length=64)),
                ("identity", reviewhub.core.fields.DigestField(help_text="Of its action, target and parameters.")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("proposed", "Proposed"),
                            ("released", "Released"),
                            ("committed", "Committed"),
                            ("blocked", "Blocked"),
                            ("expired", "Expired"),
                            ("failed", "Failed"),
                            ("unknown", "Unknown"),
                            ("undone", "Undone"),
                        ],
                        default="proposed",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True, help_text="Why it is held, or how it came to its status.")),
                ("is_held", models.BooleanField(default=False)),
                ("attempts", models.PositiveIntegerField(default=0)),
                (
                    "attempts_before_retry",
                    models.PositiveIntegerField(default=0, help_text="An operator's retry starts a new count."),
                ),
                (
                    "doubt",
                    models.PositiveSmallIntegerField(choices=[(0, "None"), (1, "Error"), (2, "Silence")], default=0),
                ),
                (
                    "redeemed_by",
                    models.CharField(
                        blank=True, help_text="The digest of the attempt that took the grant.", max_length=40
                    ),
                ),
                ("expires_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField()),
                ("updated_at", models.DateTimeField()),
                ("needs_operator_since", models.DateTimeField(null=True)),
                (
                    "case",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="released_effects",
                        to="cases.case",
                    ),
                ),
                (
                    "domain",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="policies.domain",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "digest",
                    models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
                ),
                ("erased", models.BooleanField(default=False)),
                ("number", models.PositiveIntegerField()),
                ("kind", models.CharField(help_text="delivery, redemption, report, retry or reconcile", max_length=12)),
                ("actor", models.CharField(max_length=160)),
                ("started_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(null=True)),
                ("result", models.CharField(blank=True, max_length=12)),
                ("http_status", models.PositiveSmallIntegerField(null=True)),
                ("detail", models.TextField(default="")),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="effect_attempts", to="cases.case"
                    ),
                ),
                (
                    "effect",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="log",
                        to="effects.effect",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddIndex(
            model_name="effect",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["queue", "rank"], name="effects_due"
            ),
        ),
        migrations.AddIndex(
            model_name="effect",
            index=models.Index(
                condition=models.Q(("needs_operator_since__isnull", False)),
                fields=["needs_operator_since"],
                name="effects_for_operators",
            ),
        ),
        migrations.AddIndex(
            model_name="effect",
            index=models.Index(fields=["target", "created_at"], name="effects_on_target"),
        ),
        migrations.AddIndex(
            model_name="effect",
            index=models.Index(fields=["created_at"], name="effects_by_age"),
        ),
        migrations.AddConstraint(
            model_name="effect",
            constraint=models.UniqueConstraint(
                fields=("case", "decision_version", "position"), name="one_effect_per_position"
            ),
        ),
    ]
