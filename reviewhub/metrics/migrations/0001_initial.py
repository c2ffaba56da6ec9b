import django.db.models.deletion
from django.db import migrations, models

import reviewhub.core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Bookmark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("step_id", models.BigIntegerField(default=0)),
                (
                    "gaps",
                    reviewhub.core.fields.DocumentField(
                        default=list, help_text="Ranges of ids that a transaction may still fill."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CaseFigures",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="figures",
                        serialize=False,
                        to="cases.case",
                    ),
                ),
                ("domain_id", models.CharField(max_length=64)),
                ("priority", models.CharField(max_length=2)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("panel", "With Panel"),
                            ("people", "With People"),
                            ("parked", "Parked"),
                            ("alone", "Decided Alone"),
                            ("decided", "Decided By People"),
                            ("cancelled", "Cancelled"),
                            ("hidden", "Hidden"),
                        ],
                        max_length=10,
                    ),
                ),
                ("agreement", models.CharField(max_length=20)),
                ("stop_reason", models.CharField(max_length=24)),
                ("outcome", models.CharField(max_length=28)),
                ("escalated", models.BooleanField()),
                ("differed_blind", models.BooleanField(default=False)),
                ("differed_finally", models.BooleanField(default=False)),
                (
                    "forced",
                    models.BooleanField(
                        default=False, help_text="Minds changed until all agreed, with no new evidence."
                    ),
                ),
                ("found", models.PositiveIntegerField(default=0, help_text="Items of evidence that its panels found.")),
                ("informed", models.BooleanField(default=False, help_text="They found some.")),
                (
                    "corrected",
                    models.BooleanField(default=False, help_text="Its effects were edited, or its decision reversed."),
                ),
                (
                    "stopped",
                    models.BooleanField(default=False, help_text="It asked for effects, and none was ever approved."),
                ),
                ("was_held", models.BooleanField(default=False, help_text="It was quarantined before it ended.")),
                ("calls", models.PositiveIntegerField()),
                (
                    "microdollars",
                    models.BigIntegerField(help_text="Whole, so that adding and taking away leaves nothing behind."),
                ),
                ("opened_at", models.DateTimeField()),
                ("closed_at", models.DateTimeField(null=True)),
                ("missed_at", models.DateTimeField(help_text="When it first missed its SLA.", null=True)),
                ("open_since", models.DateTimeField(help_text="Set until it is closed.", null=True)),
                ("due_at", models.DateTimeField(help_text="Set while its SLA runs.", null=True)),
                (
                    "watched_since",
                    models.DateTimeField(help_text="Set while it is set aside, or is an open storm.", null=True),
                ),
            ],
            options={
                "verbose_name_plural": "case figures",
                "indexes": [
                    models.Index(fields=["opened_at"], name="figures_by_opening"),
                    models.Index(
                        condition=models.Q(("closed_at__isnull", False)),
                        fields=["closed_at"],
                        name="figures_by_closing",
                    ),
                    models.Index(
                        condition=models.Q(("missed_at__isnull", False)), fields=["missed_at"], name="figures_by_miss"
                    ),
                    models.Index(
                        condition=models.Q(("open_since__isnull", False)),
                        fields=["state", "open_since"],
                        name="figures_still_open",
                    ),
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="figures_by_deadline"
                    ),
                    models.Index(
                        condition=models.Q(("watched_since__isnull", False)),
                        fields=["watched_since"],
                        name="figures_watched",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.CharField(help_text="domain/step/start", max_length=100, primary_key=True, serialize=False),
                ),
                ("domain_id", models.CharField(max_length=64)),
                ("step", models.PositiveIntegerField(help_text="In seconds. With 0, it holds what is open now.")),
                ("start", models.BigIntegerField(help_text="In seconds since the epoch.")),
                ("sums", reviewhub.core.fields.DocumentField(default=dict)),
            ],
            options={
                "verbose_name_plural": "tallies",
                "indexes": [models.Index(fields=["step", "start"], name="tallies_in_order")],
            },
        ),
    ]
