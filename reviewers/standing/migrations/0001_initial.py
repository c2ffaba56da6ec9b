import django.db.models.deletion
from django.db import migrations, models

import reviewhub.core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Unscored",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("case_id", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Contribution",
            fields=[
                ("case_id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("domain_id", models.CharField(max_length=64)),
                ("author", models.CharField(max_length=150)),
                (
                    "disputed_id",
                    models.BigIntegerField(help_text="For a dispute, the case whose decision it questions.", null=True),
                ),
                (
                    "endorsed_by",
                    reviewhub.core.fields.DocumentField(help_text="Set once an agent's record is decided.", null=True),
                ),
                ("at", models.DateTimeField()),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("endorsed_by__isnull", False)),
                        fields=["domain_id", "case_id"],
                        name="records_endorsed",
                    ),
                    models.Index(
                        condition=models.Q(("disputed_id__isnull", False)),
                        fields=["disputed_id"],
                        name="disputes_of_case",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Standing",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("domain_id", models.CharField(max_length=64)),
                ("account", models.CharField(max_length=150)),
                ("right", models.FloatField(default=0)),
                ("wrong", models.FloatField(default=0)),
                ("judged", models.PositiveIntegerField(default=0)),
                ("judged_at", models.DateTimeField(null=True)),
                ("endorsed", models.FloatField(default=0)),
                ("unendorsed", models.FloatField(default=0)),
                ("contributed_at", models.DateTimeField(null=True)),
                ("limited_until", models.DateTimeField(null=True)),
                ("suspended_until", models.DateTimeField(null=True)),
                ("banned_until", models.DateTimeField(null=True)),
                ("hour_began_at", models.DateTimeField(null=True)),
                ("acts_this_hour", models.PositiveIntegerField(default=0)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("account", "domain_id"), name="one_standing_per_domain")
                ],
            },
        ),
        migrations.CreateModel(
            name="Sanction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "step",
                    models.CharField(
                        choices=[
                            ("warning", "Warning"),
                            ("rate_limit", "Rate limit"),
                            ("suspension", "Suspension"),
                            ("ban", "Ban"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "misconduct",
                    models.CharField(
                        choices=[
                            ("fabrication", "Fabrication"),
                            ("manipulation", "Manipulation"),
                            ("collusion", "Collusion"),
                            ("bad_faith", "Bad faith"),
                            ("flooding", "Flooding"),
                        ],
                        max_length=12,
                    ),
                ),
                ("case_id", models.BigIntegerField(help_text="Where the misconduct shows.")),
                ("reason", models.TextField()),
                ("imposed_by", models.CharField(max_length=150)),
                ("imposed_at", models.DateTimeField()),
                ("ends_at", models.DateTimeField()),
                ("fades_at", models.DateTimeField()),
                ("lifted_by", models.TextField(blank=True)),
                ("lifted_at", models.DateTimeField(null=True)),
                ("appeal_case_id", models.BigIntegerField(null=True)),
                (
                    "appeal",
                    models.CharField(
                        blank=True,
                        choices=[("open", "Open"), ("upheld", "Upheld"), ("refused", "Refused"), ("closed", "Closed")],
                        max_length=8,
                    ),
                ),
                (
                    "standing",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="sanctions", to="standing.standing"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["appeal"], name="sanctions_by_appeal")],
            },
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("case_id", models.BigIntegerField()),
                (
                    "act",
                    models.CharField(
                        choices=[
                            ("record", "Record"),
                            ("dispute", "Dispute"),
                            ("vote", "Vote"),
                            ("abstention", "Abstention"),
                        ],
                        max_length=10,
                    ),
                ),
                ("right", models.BooleanField()),
                ("held", models.BooleanField(help_text="Whether people found the case's statement true.")),
                (
                    "dissented",
                    models.BooleanField(
                        help_text="Most of the panel voted the other way. It is shown, and never scored."
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "standing",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="findings",
                        to="standing.standing",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["standing", "at", "id"], name="findings_in_order")],
                "constraints": [models.UniqueConstraint(fields=("case_id", "standing"), name="one_finding_per_case")],
            },
        ),
    ]
