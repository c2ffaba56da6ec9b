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
            name="Record",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("candidate", "Candidate"),
                            ("asserted", "Asserted"),
                            ("disputed", "Disputed"),
                            ("rejected", "Rejected"),
                            ("retracted", "Retracted"),
                            ("superseded", "Superseded"),
                        ],
                        max_length=10,
                    ),
                ),
                ("version", models.PositiveIntegerField(default=0)),
                ("held_in", models.CharField(help_text="Its domain, while readers get it.", max_length=64, null=True)),
                ("text", models.TextField(blank=True, help_text="Its words, folded for searching.")),
                ("subject", models.CharField(blank=True, max_length=500)),
                ("object", models.CharField(blank=True, max_length=500)),
                (
                    "pair",
                    models.CharField(help_text="A relation's two ends, in either order.", max_length=40, null=True),
                ),
                ("author", models.CharField(max_length=150)),
                ("created_at", models.DateTimeField(db_index=True)),
                ("erased_at", models.DateTimeField(null=True)),
                (
                    "is_compared",
                    models.BooleanField(default=True, help_text="Whether contradictions have been looked for."),
                ),
                ("due_at", models.DateTimeField(help_text="When to look at it again.", null=True)),
                (
                    "case",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        help_text="Is deciding the candidate or the dispute.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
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
                (
                    "origin",
                    models.ForeignKey(
                        help_text="Reviewed its wording.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="cases.case",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RecordCase",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "case",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="cases.case",
                    ),
                ),
                (
                    "record",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="records.record",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RecordKey",
            fields=[
                ("id", models.CharField(max_length=40, primary_key=True, serialize=False)),
                (
                    "record",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="records.record"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="RecordVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "digest",
                    models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
                ),
                ("erased", models.BooleanField(default=False)),
                ("number", models.PositiveIntegerField()),
                (
                    "change",
                    models.CharField(
                        choices=[
                            ("submitted", "Submitted"),
                            ("resubmitted", "Resubmitted"),
                            ("asserted", "Asserted"),
                            ("rejected", "Rejected"),
                            ("dropped", "Dropped"),
                            ("qualified", "Qualified"),
                            ("disputed", "Disputed"),
                            ("upheld", "Upheld"),
                            ("retracted", "Retracted"),
                            ("superseded", "Superseded"),
                            ("merged", "Merged"),
                            ("absorbed", "Absorbed"),
                            ("split", "Split"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("candidate", "Candidate"),
                            ("asserted", "Asserted"),
                            ("disputed", "Disputed"),
                            ("rejected", "Rejected"),
                            ("retracted", "Retracted"),
                            ("superseded", "Superseded"),
                        ],
                        max_length=10,
                    ),
                ),
                ("decision_version", models.PositiveIntegerField(null=True)),
                ("effect_key", models.CharField(blank=True, max_length=48)),
                ("asked_by", models.CharField(max_length=150)),
                (
                    "related",
                    reviewhub.core.fields.DocumentField(
                        default=list, help_text="The records that it replaces, or that replace it."
                    ),
                ),
                ("wording", reviewhub.core.fields.DocumentField(default=dict)),
                ("reason", models.TextField(default="")),
                ("qualifications", reviewhub.core.fields.DocumentField(default=list)),
                ("at", models.DateTimeField()),
                (
                    "case",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="cases.case"),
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
                (
                    "record",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="versions",
                        to="records.record",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["status", "id"], name="records_by_status"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["domain", "status", "id"], name="records_of_domain"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["subject", "id"], name="records_of_subject"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(condition=models.Q(("held_in__isnull", False)), fields=["id"], name="records_held"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("held_in__isnull", False)), fields=["held_in", "id"], name="records_held_in"
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(condition=models.Q(("pair__isnull", False)), fields=["pair"], name="records_of_pair"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(condition=models.Q(("case__isnull", False)), fields=["case"], name="records_of_case"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="records_due"),
        ),
        migrations.AddConstraint(
            model_name="recordcase",
            constraint=models.UniqueConstraint(fields=("record", "case"), name="one_link_per_record_and_case"),
        ),
        migrations.AddIndex(
            model_name="recordversion",
            index=models.Index(
                condition=models.Q(("change", "disputed")), fields=["asked_by", "at"], name="disputes_of_account"
            ),
        ),
        migrations.AddConstraint(
            model_name="recordversion",
            constraint=models.UniqueConstraint(fields=("record", "number"), name="one_record_version_per_number"),
        ),
    ]
