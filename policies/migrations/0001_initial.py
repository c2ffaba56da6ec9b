import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import policies.vocabulary
import reviewhub.core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="DestinationEntry",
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
                ("document", reviewhub.core.fields.DocumentField()),
            ],
            options={
                "verbose_name": "destination",
            },
        ),
        migrations.CreateModel(
            name="Domain",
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
                    "declared_state",
                    models.CharField(
                        choices=[
                            ("NORMAL", "Normal"),
                            ("DEGRADED", "Degraded"),
                            ("INCIDENT", "Incident"),
                            ("RECOVERY", "Recovery"),
                        ],
                        default=policies.vocabulary.DomainState["NORMAL"],
                        max_length=10,
                    ),
                ),
                ("state_reason", models.TextField(blank=True)),
                ("state_since", models.DateTimeField(null=True)),
                ("stop_reason", models.TextField(blank=True, help_text="Set while an emergency stop holds.")),
                (
                    "degrade_reason",
                    models.TextField(blank=True, help_text="Set while nothing may be decided automatically."),
                ),
                ("degrade_cleared_at", models.DateTimeField(null=True)),
                ("storms", models.PositiveIntegerField(default=0)),
                ("restored_at", models.DateTimeField(help_text="When it was last restored from a backup.", null=True)),
                (
                    "holds",
                    models.PositiveIntegerField(
                        default=0, help_text="Quarantines and locks in force; with 0, none is read."
                    ),
                ),
                (
                    "certificates",
                    models.PositiveIntegerField(default=0, help_text="Those not ended; with 0, none is read."),
                ),
            ],
            options={
                "ordering": ["id"],
                "permissions": [
                    ("act_as_submitter", "Acts as submitter"),
                    ("act_as_agent", "Acts as agent"),
                    ("act_as_reviewer", "Acts as reviewer"),
                    ("act_as_authority", "Acts as authority"),
                    ("act_as_operator", "Acts as operator"),
                    ("act_as_auditor", "Acts as auditor"),
                    ("act_as_admin", "Acts as admin"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Setting",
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
                ("document", reviewhub.core.fields.DocumentField(default=dict)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="PolicyRevision",
            fields=[
                ("id", models.CharField(help_text="domain@number", max_length=80, primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("document", reviewhub.core.fields.DocumentField()),
                ("digest", models.CharField(max_length=40)),
                ("author", models.CharField(max_length=150)),
                ("approver", models.CharField(max_length=150)),
                ("note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "domain",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="revisions", to="policies.domain"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PolicyDraft",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                ("note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "author",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "domain",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="drafts", to="policies.domain"
                    ),
                ),
                (
                    "activated_as",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="policies.policyrevision",
                    ),
                ),
                (
                    "based_on",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="policies.policyrevision",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PolicyDecision",
            fields=[
                (
                    "digest",
                    models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
                ),
                ("erased", models.BooleanField(default=False)),
                ("id", reviewhub.core.fields.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("retry_key", reviewhub.core.fields.DigestField(null=True)),
                ("body_digest", reviewhub.core.fields.DigestField()),
                (
                    "situation",
                    reviewhub.core.fields.DocumentField(
                        default=dict, help_text="The clock and context; the signal too, if it is not kept."
                    ),
                ),
                ("input_digest", reviewhub.core.fields.DigestField()),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("IGNORE", "Ignore"),
                            ("LOG_ONLY", "Log only"),
                            ("AUTO_REPAIR", "Auto repair"),
                            ("OPEN_CASE", "Open case"),
                            ("HUMAN_GATE", "Human gate"),
                            ("QUARANTINE", "Quarantine"),
                            ("EMERGENCY_STOP", "Emergency stop"),
                        ],
                        max_length=16,
                    ),
                ),
                ("result", reviewhub.core.fields.DocumentField()),
                ("case_id", models.BigIntegerField(null=True)),
                (
                    "disposition",
                    models.CharField(default="neutral", help_text="As first answered, for a retry.", max_length=20),
                ),
                ("decision_owner", models.CharField(default="none", max_length=12)),
                ("at", models.DateTimeField()),
                (
                    "account",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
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
                    "revision",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="policies.policyrevision",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="domain",
            name="revision",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="policies.policyrevision",
            ),
        ),
        migrations.AddConstraint(
            model_name="policyrevision",
            constraint=models.UniqueConstraint(fields=("domain", "number"), name="one_revision_per_number"),
        ),
        migrations.AddIndex(
            model_name="policydecision",
            index=models.Index(
                condition=models.Q(("case_id__isnull", False)), fields=["case_id"], name="policy_decisions_of_case"
            ),
        ),
        migrations.AddIndex(
            model_name="policydecision",
            index=models.Index(fields=["domain", "at"], name="policy_decisions_of_domain"),
        ),
        migrations.AddConstraint(
            model_name="policydecision",
            constraint=models.UniqueConstraint(
                condition=models.Q(("retry_key__isnull", False)), fields=("retry_key",), name="one_signal_per_retry_key"
            ),
        ),
    ]
