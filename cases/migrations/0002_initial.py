import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("cases", "0001_initial"),
        ("policies", "0001_initial"),
        ("reviewers", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="call",
            name="domain",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="policies.domain",
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="assigned_group",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="auth.group",
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="assignee",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="claimed_by",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="domain",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="policies.domain",
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="incident",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="children",
                to="cases.case",
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="policy_revision",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="policies.policyrevision",
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="previous",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="successors",
                to="cases.case",
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="replica_of",
            field=models.ForeignKey(
                db_index=False,
                help_text="Set on a recompute.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="replicas",
                to="cases.case",
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="submitter",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                help_text="Who asked for the effects.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="call",
            name="case",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="calls",
                to="cases.case",
            ),
        ),
        migrations.AddField(
            model_name="audit",
            name="case",
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="cases.case"),
        ),
        migrations.AddField(
            model_name="certificate",
            name="domain",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="policies.domain",
            ),
        ),
        migrations.AddField(
            model_name="audit",
            name="certificate",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="audits",
                to="cases.certificate",
            ),
        ),
        migrations.AddField(
            model_name="comment",
            name="case",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="comments", to="cases.case"
            ),
        ),
        migrations.AddField(
            model_name="decision",
            name="case",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="decisions", to="cases.case"
            ),
        ),
        migrations.AddField(
            model_name="decision",
            name="policy_revision",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="policies.policyrevision",
            ),
        ),
        migrations.AddField(
            model_name="dependency",
            name="case",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="dependencies", to="cases.case"
            ),
        ),
        migrations.AddField(
            model_name="dependency",
            name="on",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="dependants", to="cases.case"
            ),
        ),
        migrations.AddField(
            model_name="evidence",
            name="case",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="evidence", to="cases.case"
            ),
        ),
        migrations.AddField(
            model_name="humandecision",
            name="case",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="human_decisions", to="cases.case"
            ),
        ),
        migrations.AddField(
            model_name="oncekey",
            name="case",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="cases.case"),
        ),
        migrations.AddField(
            model_name="quarantine",
            name="domain",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="policies.domain",
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="quarantine",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="cases",
                to="cases.quarantine",
            ),
        ),
        migrations.AddField(
            model_name="revision",
            name="case",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="revisions", to="cases.case"
            ),
        ),
        migrations.AddField(
            model_name="signal",
            name="account",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="signal",
            name="case",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="signals",
                to="cases.case",
            ),
        ),
        migrations.AddField(
            model_name="signal",
            name="domain",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="policies.domain",
            ),
        ),
        migrations.AddField(
            model_name="skip",
            name="case",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="cases.case"
            ),
        ),
        migrations.AddField(
            model_name="skip",
            name="user",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="subjectlock",
            name="domain",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="policies.domain",
            ),
        ),
        migrations.AddField(
            model_name="trailstep",
            name="case",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="steps",
                to="cases.case",
            ),
        ),
        migrations.AddField(
            model_name="trial",
            name="reviewer",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="reviewers.reviewer",
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["case"], name="calls_of_case"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["queue", "rank"], name="calls_due"
            ),
        ),
        migrations.AddConstraint(
            model_name="call",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "answered")),
                fields=("case", "revision", "round", "seat"),
                name="one_review_per_seat",
            ),
        ),
        migrations.AddConstraint(
            model_name="certificate",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)),
                fields=("domain", "review", "stratum"),
                name="one_open_certificate",
            ),
        ),
        migrations.AddIndex(
            model_name="audit",
            index=models.Index(fields=["certificate", "counted", "case"], name="audits_to_count"),
        ),
        migrations.AddConstraint(
            model_name="audit",
            constraint=models.UniqueConstraint(fields=("certificate", "incident_id"), name="one_audit_per_incident"),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(fields=("case", "version"), name="one_decision_per_version"),
        ),
        migrations.AddIndex(
            model_name="dependency",
            index=models.Index(
                condition=models.Q(("seen__isnull", False)), fields=["seen"], name="dependencies_watched"
            ),
        ),
        migrations.AddConstraint(
            model_name="dependency",
            constraint=models.UniqueConstraint(fields=("case", "on"), name="one_dependency_per_pair"),
        ),
        migrations.AddConstraint(
            model_name="evidence",
            constraint=models.UniqueConstraint(fields=("case", "number"), name="one_evidence_per_number"),
        ),
        migrations.AddConstraint(
            model_name="humandecision",
            constraint=models.UniqueConstraint(
                condition=models.Q(("choice__in", ["APPROVE", "EDIT"])),
                fields=("case", "revision", "person"),
                name="one_approval_per_person",
            ),
        ),
        migrations.AddConstraint(
            model_name="oncekey",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_repeat", False)), fields=("key",), name="one_first_use_per_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="quarantine",
            constraint=models.UniqueConstraint(fields=("in_force_in", "scope", "value"), name="one_quarantine_each"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["status", "rank"], name="cases_in_order"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["domain", "status", "rank"], name="cases_of_domain"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["domain", "id"], name="cases_by_age"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["subject", "id"], name="cases_of_subject"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("merge_key__isnull", False)), fields=["merge_key", "id"], name="cases_of_key"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("storm_key__isnull", False)),
                fields=["storm_key", "opened_at"],
                name="cases_of_source",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("closed_at__isnull", True), ("due_at__isnull", False)),
                fields=["due_at", "id"],
                name="cases_by_deadline",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(
                    ("disposition", "unknown_reconcile"),
                    models.Q(("status", "WAITING_HUMAN"), ("wait_reason", "system_fault")),
                    _connector="OR",
                ),
                fields=["id"],
                name="cases_set_aside",
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("timer_at__isnull", False)), fields=["timer_at"], name="cases_with_timer"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("outbox_at__isnull", False)), fields=["rank"], name="cases_in_outbox"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("incident__isnull", False)), fields=["incident", "status"], name="cases_of_incident"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("quarantine__isnull", False)), fields=["quarantine"], name="cases_in_quarantine"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("replica_of__isnull", False)), fields=["replica_of"], name="cases_recomputed"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("previous__isnull", False)), fields=["previous"], name="cases_after"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("reopen_proposed_at__isnull", False)),
                fields=["reopen_proposed_at"],
                name="cases_to_reopen",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at__isnull", True), ("merge_key__isnull", False)),
                fields=("merge_key",),
                name="one_open_case_per_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(fields=("case", "number"), name="one_case_revision_per_number"),
        ),
        migrations.AddIndex(
            model_name="signal",
            index=models.Index(fields=["case", "received_at"], name="signals_of_case"),
        ),
        migrations.AddIndex(
            model_name="signal",
            index=models.Index(fields=["account", "case"], name="signals_of_account"),
        ),
        migrations.AddConstraint(
            model_name="skip",
            constraint=models.UniqueConstraint(fields=("user", "case"), name="one_skip_per_person"),
        ),
        migrations.AddConstraint(
            model_name="subjectlock",
            constraint=models.UniqueConstraint(fields=("in_force_in", "value"), name="one_lock_each"),
        ),
        migrations.AddConstraint(
            model_name="trailstep",
            constraint=models.UniqueConstraint(fields=("case", "number"), name="one_step_per_number"),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "running")), fields=("reviewer",), name="one_trial_at_a_time"
            ),
        ),
    ]
