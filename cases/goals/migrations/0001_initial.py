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
            name="Dispatches",
            fields=[
                ("id", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("times", reviewhub.core.fields.DocumentField(default=list)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Turn",
            fields=[
                ("id", models.CharField(max_length=150, primary_key=True, serialize=False)),
                ("served_at", models.DateTimeField(null=True)),
                (
                    "waiting_at",
                    models.DateTimeField(help_text="When it last asked for a goal and got none.", null=True),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ToolGrant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("tool", models.CharField(max_length=500)),
                ("began_at", models.DateTimeField(null=True)),
                ("ends_at", models.DateTimeField(null=True)),
                (
                    "approval",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        help_text="Empty for a grant given at the start.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="cases.case",
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        help_text="The goal's.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="cases.case",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Goal",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="goal",
                        serialize=False,
                        to="cases.case",
                    ),
                ),
                ("depth", models.PositiveIntegerField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("queued", "Queued"),
                            ("working", "Working"),
                            ("judging", "Judging"),
                            ("sent_back", "Sent back"),
                            ("awaiting_start", "Awaiting start"),
                            ("awaiting_plan_approval", "Awaiting plan approval"),
                            ("awaiting_step", "Awaiting step"),
                            ("awaiting_acceptance", "Awaiting acceptance"),
                            ("stuck", "Stuck"),
                            ("taken_over", "Taken over"),
                            ("accepted", "Accepted"),
                            ("abandoned", "Abandoned"),
                            ("unaccepted", "Unaccepted"),
                            ("quarantined", "Quarantined"),
                        ],
                        max_length=24,
                    ),
                ),
                (
                    "stop",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("rounds", "Rounds"),
                            ("time", "Time"),
                            ("same_gap", "Same gap"),
                            ("blocked", "Blocked"),
                            ("critical", "Critical"),
                            ("unclaimed", "Unclaimed"),
                            ("dependency", "Dependency"),
                            ("outage", "Outage"),
                            ("taken_up", "Taken up"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("checks", "Checks"),
                            ("screen", "Screen"),
                            ("own", "Own"),
                            ("panel", "Panel"),
                            ("person", "Person"),
                        ],
                        max_length=8,
                    ),
                ),
                ("named_agent", models.CharField(blank=True, max_length=150)),
                ("agent", models.CharField(blank=True, help_text="Who has it, or had it last.", max_length=150)),
                ("taken_by", models.CharField(blank=True, max_length=150)),
                (
                    "autonomy",
                    models.CharField(blank=True, help_text="As asked for; policy may be stricter.", max_length=12),
                ),
                ("may_start", models.BooleanField(default=False, help_text="A person has approved the start.")),
                ("needs_plan", models.BooleanField(default=False)),
                ("round", models.PositiveIntegerField(default=0, help_text="Submissions so far.")),
                (
                    "rounds_before",
                    models.PositiveIntegerField(default=0, help_text="A person's retry starts a new count."),
                ),
                ("max_rounds", models.PositiveIntegerField()),
                ("entry_count", models.PositiveIntegerField(default=0)),
                ("queued_at", models.DateTimeField(null=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("round_began_at", models.DateTimeField(null=True)),
                ("progress_at", models.DateTimeField(null=True)),
                ("lease_until", models.DateTimeField(null=True)),
                ("deadline", models.DateTimeField(null=True)),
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
                (
                    "parent",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="goals.goal",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["state", "domain", "case"], name="goals_by_state"),
                    models.Index(fields=["domain", "case"], name="goals_of_domain"),
                    models.Index(fields=["agent", "case"], name="goals_of_agent"),
                    models.Index(
                        condition=models.Q(("parent__isnull", False)), fields=["parent"], name="goals_of_parent"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="GoalEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "digest",
                    models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
                ),
                ("erased", models.BooleanField(default=False)),
                ("number", models.PositiveIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("submission", "Submission"),
                            ("verdict", "Verdict"),
                            ("plan", "Plan"),
                            ("hints", "Hints"),
                            ("act", "Act"),
                        ],
                        max_length=12,
                    ),
                ),
                ("round", models.PositiveIntegerField()),
                ("revision", models.PositiveIntegerField()),
                ("actor", models.TextField()),
                ("at", models.DateTimeField()),
                ("body", reviewhub.core.fields.DocumentField(default=dict)),
                (
                    "case",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="cases.case"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("case", "number"), name="one_goal_entry_per_number")],
            },
        ),
    ]
