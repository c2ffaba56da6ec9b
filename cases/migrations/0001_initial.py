from django.db import migrations, models

import cases.vocabulary
import reviewhub.core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Audit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField()),
                ("incident_id", models.BigIntegerField(null=True)),
                ("sheet", reviewhub.core.fields.DocumentField(help_text="See cases.autonomy.sheets.")),
                ("due_at", models.DateTimeField()),
                (
                    "truth",
                    models.SmallIntegerField(
                        help_text="1 to approve, -1 not to; 0 counts against any decision.", null=True
                    ),
                ),
                ("answered_at", models.DateTimeField(null=True)),
                (
                    "counted",
                    models.BooleanField(default=False, help_text="In the look that passed, or in the running check."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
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
                ("revision", models.IntegerField()),
                ("round", models.SmallIntegerField()),
                ("seat", models.SmallIntegerField(help_text="Negative for a look-up.")),
                ("attempt", models.IntegerField(default=1)),
                ("sitting", models.IntegerField(default=1, help_text="How often the panel had been convened.")),
                ("role", models.CharField(max_length=20)),
                ("version", models.CharField(help_text="The reviewer version, or the search endpoint.", max_length=80)),
                (
                    "saw",
                    models.CharField(
                        choices=[
                            ("public", "Public"),
                            ("internal", "Internal"),
                            ("local_only", "Local only"),
                            ("human_only", "Human only"),
                        ],
                        help_text="The most restricted thing shown.",
                        max_length=12,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("running", "Running"),
                            ("answered", "Answered"),
                            ("failed", "Failed"),
                            ("dropped", "Dropped"),
                        ],
                        default="pending",
                        max_length=8,
                    ),
                ),
                ("verdict", models.CharField(blank=True, max_length=8)),
                ("confidence", models.FloatField(null=True)),
                (
                    "body",
                    reviewhub.core.fields.DocumentField(
                        default=dict, help_text="The rest of the review, or the detail of a failure."
                    ),
                ),
                ("failure", models.CharField(blank=True, max_length=16)),
                ("tokens", models.BigIntegerField(default=0, help_text="Reserved, then as used.")),
                ("cost", models.FloatField(default=0.0)),
                ("timeout", models.FloatField()),
                ("seconds", models.FloatField(default=0.0)),
                ("created_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sent_to", models.CharField(help_text="The domain before a rule routed it.", max_length=64)),
                ("case_type", models.CharField(max_length=64)),
                ("subject", models.CharField(blank=True, max_length=500)),
                ("statement", models.TextField(blank=True)),
                ("source", models.CharField(blank=True, max_length=500)),
                (
                    "senders",
                    reviewhub.core.fields.DocumentField(
                        default=list, help_text="Every account that sent a signal. None of them may approve."
                    ),
                ),
                (
                    "signal_id",
                    models.CharField(blank=True, help_text="The signal that put the question.", max_length=32),
                ),
                ("merge_key", reviewhub.core.fields.DigestField(null=True)),
                ("storm_key", reviewhub.core.fields.DigestField(null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("OPEN", "Open"),
                            ("ASSIGNED", "Assigned"),
                            ("REVIEWING", "Reviewing"),
                            ("WAITING_EVIDENCE", "Waiting evidence"),
                            ("WAITING_HUMAN", "Waiting human"),
                            ("DECIDED", "Decided"),
                            ("EFFECT_PENDING", "Effect pending"),
                            ("RESOLVED", "Resolved"),
                            ("QUARANTINED", "Quarantined"),
                            ("DEFERRED", "Deferred"),
                            ("CANCELLED", "Cancelled"),
                        ],
                        default=cases.vocabulary.Status["OPEN"],
                        max_length=16,
                    ),
                ),
                ("revision", models.IntegerField(default=0)),
                (
                    "priority",
                    models.CharField(
                        choices=[("P0", "P0"), ("P1", "P1"), ("P2", "P2"), ("P3", "P3"), ("P4", "P4")], max_length=2
                    ),
                ),
                (
                    "risk",
                    models.CharField(
                        choices=[("R0", "R0"), ("R1", "R1"), ("R2", "R2"), ("R3", "R3"), ("R4", "R4")], max_length=2
                    ),
                ),
                ("rank", models.BigIntegerField(default=0)),
                ("terms_document", reviewhub.core.fields.DocumentField(default=dict)),
                (
                    "effects",
                    reviewhub.core.fields.DocumentField(default=list, help_text="As proposed in this revision."),
                ),
                ("signal_count", models.IntegerField(default=0)),
                ("evidence_count", models.IntegerField(default=0)),
                ("dependency_count", models.IntegerField(default=0)),
                (
                    "flagged",
                    models.BooleanField(default=False, help_text="Some of its text seems to address the reviewer."),
                ),
                ("drawn", models.BooleanField(default=False, help_text="A person answers before seeing the panel.")),
                ("panel", reviewhub.core.fields.DocumentField(default=dict, help_text="See cases.panel.sitting.")),
                (
                    "panel_of_original",
                    reviewhub.core.fields.DocumentField(
                        help_text="On a recompute: what it is compared with.", null=True
                    ),
                ),
                (
                    "agreement",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("MINORITY_CRITICAL", "Minority critical"),
                            ("NOT_APPLICABLE", "Not applicable"),
                            ("UNANIMOUS", "Unanimous"),
                            ("MAJORITY", "Majority"),
                            ("SPLIT", "Split"),
                            ("NO_CONSENSUS", "No consensus"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "stop_reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("POLICY_BLOCK", "Policy block"),
                            ("RISK_TOO_HIGH", "Risk too high"),
                            ("HUMAN_REQUIRED", "Human required"),
                            ("CONSENSUS_STABLE", "Consensus stable"),
                            ("ACTIONABLE_DISAGREEMENT", "Actionable disagreement"),
                            ("NO_NEW_EVIDENCE", "No new evidence"),
                            ("CONFIDENCE_PLATEAU", "Confidence plateau"),
                            ("BUDGET_EXHAUSTED", "Budget exhausted"),
                            ("CERTIFIED_RULE", "Certified rule"),
                            ("WEIGHTED_VOTE", "Weighted vote"),
                        ],
                        max_length=24,
                    ),
                ),
                (
                    "wait_reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("hard_gate", "Hard gate"),
                            ("mode", "Mode"),
                            ("disagreement", "Disagreement"),
                            ("critical_minority", "Critical minority"),
                            ("no_quorum", "No quorum"),
                            ("budget", "Budget"),
                            ("no_progress", "No progress"),
                            ("audit", "Audit"),
                            ("system_fault", "System fault"),
                            ("restart", "Restart"),
                            ("unknown", "Unknown"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "answers",
                    reviewhub.core.fields.DocumentField(
                        default=list, help_text="People's answers to this revision: name, approves, authority."
                    ),
                ),
                (
                    "barred",
                    reviewhub.core.fields.DocumentField(
                        default=list, help_text="Who made the decision that is under appeal."
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("AUTO_RESOLVED", "Auto resolved"),
                            ("APPROVED", "Approved"),
                            ("APPROVED_WITH_QUALIFICATION", "Approved with qualification"),
                            ("REJECTED", "Rejected"),
                            ("DEFERRED", "Deferred"),
                            ("QUARANTINED", "Quarantined"),
                            ("NO_CONSENSUS", "No consensus"),
                            ("NO_CONSENSUS_BUT_ACTIONABLE", "No consensus but actionable"),
                            ("ESCALATED", "Escalated"),
                            ("POLICY_BLOCKED", "Policy blocked"),
                        ],
                        max_length=28,
                    ),
                ),
                ("decision_version", models.IntegerField(default=0)),
                ("decided_by", models.TextField(blank=True)),
                ("end_reason", models.CharField(blank=True, help_text="Why it was cancelled.", max_length=12)),
                (
                    "disposition",
                    models.CharField(
                        choices=[
                            ("neutral", "Neutral"),
                            ("waiting_dependency", "Waiting dependency"),
                            ("unknown_reconcile", "Unknown reconcile"),
                            ("negative_list_denied", "Negative list denied"),
                        ],
                        default=cases.vocabulary.Disposition["NEUTRAL"],
                        max_length=20,
                    ),
                ),
                (
                    "attention",
                    reviewhub.core.fields.DocumentField(
                        default=dict, help_text="The owner and cause of a disposition that is not neutral."
                    ),
                ),
                ("claimed_until", models.DateTimeField(null=True)),
                ("opened_at", models.DateTimeField()),
                ("updated_at", models.DateTimeField()),
                ("closed_at", models.DateTimeField(help_text="When it was decided or cancelled.", null=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(null=True)),
                ("escalate_at", models.DateTimeField(null=True)),
                (
                    "escalations",
                    models.IntegerField(default=0, help_text="The step of the ladder that it has reached."),
                ),
                (
                    "wake_on",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("date", "Date"),
                            ("evidence", "Evidence"),
                            ("primary_source", "Primary source"),
                            ("capacity", "Capacity"),
                            ("backlog", "Backlog"),
                            ("budget", "Budget"),
                            ("incident", "Incident"),
                            ("work", "Work"),
                        ],
                        max_length=16,
                    ),
                ),
                ("wake_at", models.DateTimeField(null=True)),
                ("reopen_proposed_at", models.DateTimeField(null=True)),
                ("erased_at", models.DateTimeField(null=True)),
                ("timer_at", models.DateTimeField(help_text="The earliest of its deadlines.", null=True)),
                (
                    "outbox_at",
                    models.DateTimeField(help_text="Set while the effect gate has something to look at.", null=True),
                ),
                ("trail_length", models.IntegerField(default=0)),
                ("trail_head", reviewhub.core.fields.DigestField(default="")),
            ],
        ),
        migrations.CreateModel(
            name="Certificate",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("review", models.CharField(max_length=64)),
                (
                    "stratum",
                    models.CharField(
                        choices=[("low_risk", "Low risk"), ("r2_approvals", "R2 approvals")], max_length=12
                    ),
                ),
                ("max_error", models.FloatField()),
                (
                    "roster",
                    reviewhub.core.fields.DocumentField(
                        help_text="[role, reviewer version] for each seat: voters, then specialists."
                    ),
                ),
                (
                    "policy_digest",
                    models.CharField(help_text="Of the parts of policy that bear on the rule.", max_length=40),
                ),
                ("ladder", reviewhub.core.fields.DocumentField()),
                ("trained_on", models.PositiveIntegerField()),
                ("frozen_at", models.DateTimeField()),
                ("after_case", models.BigIntegerField(help_text="Only later cases may test it.")),
                ("looks", reviewhub.core.fields.DocumentField(help_text="How many audits each planned test takes.")),
                ("looks_taken", models.PositiveIntegerField(default=0)),
                (
                    "curve",
                    reviewhub.core.fields.DocumentField(
                        help_text="[decided, wrong, calls] for each rung, at the last look or else in training."
                    ),
                ),
                ("rung", models.PositiveIntegerField(help_text="The boldest that passed.", null=True)),
                ("passed_at", models.DateTimeField(help_text="Or was last renewed.", null=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("renewals_failed", models.PositiveIntegerField(default=0, help_text="In this term.")),
                (
                    "renewed_on",
                    models.PositiveIntegerField(default=0, help_text="The audits that its last renewal rests on."),
                ),
                ("turned_on_by", models.CharField(blank=True, help_text="Empty while it is off.", max_length=150)),
                ("paused", models.BooleanField(default=False, help_text="Too many of its audits are overdue.")),
                ("suspicion", models.FloatField(default=0.0)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "end",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("failed", "It passed none of its tests"),
                            ("alarm", "New audits showed too many errors"),
                            ("expired", "It expired"),
                            ("roster", "One of its reviewers changed"),
                            ("policy", "The review, or what reviewers are told, changed"),
                            ("limit", "The limit changed"),
                            ("no_audits", "Cases were no longer drawn for audit"),
                        ],
                        max_length=10,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("author", models.CharField(max_length=150)),
                ("text", models.TextField()),
                ("at", models.DateTimeField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="DailyLoad",
            fields=[
                ("id", models.CharField(help_text="domain/date", max_length=80, primary_key=True, serialize=False)),
                ("calls", models.BigIntegerField(default=0)),
                ("cost", models.FloatField(default=0.0)),
                ("sent_to_people", models.BigIntegerField(default=0)),
                ("warned", models.BooleanField(default=False)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "digest",
                    models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
                ),
                ("erased", models.BooleanField(default=False)),
                ("version", models.IntegerField()),
                ("revision", models.IntegerField()),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("AUTO_RESOLVED", "Auto resolved"),
                            ("APPROVED", "Approved"),
                            ("APPROVED_WITH_QUALIFICATION", "Approved with qualification"),
                            ("REJECTED", "Rejected"),
                            ("DEFERRED", "Deferred"),
                            ("QUARANTINED", "Quarantined"),
                            ("NO_CONSENSUS", "No consensus"),
                            ("NO_CONSENSUS_BUT_ACTIONABLE", "No consensus but actionable"),
                            ("ESCALATED", "Escalated"),
                            ("POLICY_BLOCKED", "Policy blocked"),
                        ],
                        max_length=28,
                    ),
                ),
                (
                    "decider",
                    models.CharField(
                        choices=[("rule", "Rule"), ("panel", "Panel"), ("people", "People")], max_length=8
                    ),
                ),
                ("decided_by", models.TextField()),
                ("people", models.IntegerField(default=0)),
                ("authorities", models.IntegerField(default=0)),
                ("agreement", models.CharField(blank=True, max_length=20)),
                ("confidence", models.FloatField(null=True)),
                ("reason_codes", reviewhub.core.fields.DocumentField(default=list)),
                ("reason", models.TextField(default="")),
                ("qualifications", reviewhub.core.fields.DocumentField(default=list)),
                ("open_questions", reviewhub.core.fields.DocumentField(default=list)),
                (
                    "effects",
                    reviewhub.core.fields.DocumentField(
                        default=list, help_text="What was approved, each with where it goes."
                    ),
                ),
                (
                    "approval",
                    reviewhub.core.fields.DigestField(help_text="A keyed digest of what was approved, and by whom."),
                ),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Dependency",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.IntegerField()),
                (
                    "seen",
                    models.IntegerField(
                        help_text="The other case's trail length when last judged; empty once this case has ended.",
                        null=True,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Evidence",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "digest",
                    models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
                ),
                ("erased", models.BooleanField(default=False)),
                ("number", models.PositiveIntegerField()),
                ("revision", models.PositiveIntegerField(help_text="The first revision that holds it.")),
                (
                    "round",
                    models.PositiveIntegerField(
                        default=0, help_text="The round that found it; 0 from a sender or a person."
                    ),
                ),
                ("added_by", models.CharField(max_length=160)),
                ("added_at", models.DateTimeField()),
                ("source", models.CharField(default="", max_length=500)),
                ("text", models.TextField(default="")),
                ("url", models.TextField(default="")),
                (
                    "dates",
                    reviewhub.core.fields.DocumentField(
                        default=dict, help_text="published_at, observed_at, valid_from, valid_until, as written."
                    ),
                ),
                ("primary", models.BooleanField(default=False)),
                (
                    "sensitivity",
                    models.CharField(
                        choices=[
                            ("public", "Public"),
                            ("internal", "Internal"),
                            ("local_only", "Local only"),
                            ("human_only", "Human only"),
                        ],
                        max_length=12,
                    ),
                ),
                ("flagged", models.BooleanField(default=False, help_text="It seems to address the reviewer.")),
                (
                    "changed_in",
                    models.PositiveIntegerField(help_text="A later item has this URL with other text.", null=True),
                ),
            ],
            options={
                "verbose_name_plural": "evidence",
            },
        ),
        migrations.CreateModel(
            name="HumanDecision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "digest",
                    models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
                ),
                ("erased", models.BooleanField(default=False)),
                ("revision", models.IntegerField(help_text="For an edit, the revision that it made.")),
                ("person", models.CharField(max_length=150)),
                (
                    "choice",
                    models.CharField(
                        help_text="One of the seven decisions, or another act with a reason.", max_length=16
                    ),
                ),
                ("as_authority", models.BooleanField(default=False)),
                ("reason_code", models.CharField(blank=True, max_length=64)),
                ("reason", models.TextField(default="")),
                ("detail", reviewhub.core.fields.DocumentField(default=dict)),
                (
                    "request_digest",
                    reviewhub.core.fields.DigestField(default="", help_text="Tells a retry from another decision."),
                ),
                (
                    "evidence_opened",
                    models.BooleanField(help_text="By the page's word. Null if it had none to open.", null=True),
                ),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="OnceKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(db_index=True, max_length=40)),
                ("effect", models.CharField(help_text="The digest of the action, target and params.", max_length=40)),
                ("is_repeat", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Quarantine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("in_force_in", models.CharField(db_index=True, max_length=64, null=True)),
                ("value", models.CharField(max_length=500)),
                ("reason", models.TextField()),
                ("imposed_by", models.CharField(max_length=160)),
                ("imposed_at", models.DateTimeField()),
                ("lifted_by", models.CharField(blank=True, max_length=150)),
                ("lifted_at", models.DateTimeField(null=True)),
                ("lift_reason", models.TextField(blank=True)),
                (
                    "scope",
                    models.CharField(
                        choices=[
                            ("case", "Case"),
                            ("subject", "Subject"),
                            ("source", "Source"),
                            ("domain", "Domain"),
                            ("reviewer", "Reviewer"),
                        ],
                        max_length=8,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "digest",
                    models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
                ),
                ("erased", models.BooleanField(default=False)),
                ("number", models.PositiveIntegerField()),
                ("signal_id", models.CharField(blank=True, max_length=32)),
                ("statement", models.TextField(default="")),
                ("effects", reviewhub.core.fields.DocumentField(default=list)),
                ("terms", reviewhub.core.fields.DocumentField(default=dict)),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("opened", "Opened"),
                            ("evidence", "Evidence"),
                            ("signal", "Signal"),
                            ("edit", "Edit"),
                            ("risk", "Risk"),
                            ("appeal", "Appeal"),
                            ("reopened", "Reopened"),
                            ("released", "Released"),
                            ("undo", "Undo"),
                            ("submission", "Submission"),
                            ("plan", "Plan"),
                            ("go_ahead", "Go ahead"),
                        ],
                        max_length=10,
                    ),
                ),
                ("actor", models.CharField(max_length=160)),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Signal",
            fields=[
                (
                    "digest",
                    models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
                ),
                ("erased", models.BooleanField(default=False)),
                ("id", reviewhub.core.fields.KeyField(max_length=32, primary_key=True, serialize=False)),
                ("source", models.CharField(default="", max_length=500)),
                (
                    "body",
                    reviewhub.core.fields.DocumentField(
                        default=dict, help_text="Within a case, each evidence item is only its number there."
                    ),
                ),
                (
                    "placed_by",
                    models.CharField(blank=True, help_text="The rule or default whose key placed it.", max_length=80),
                ),
                ("merge_key", reviewhub.core.fields.DigestField(default="")),
                ("received_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Skip",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("until", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="SubjectLock",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("in_force_in", models.CharField(db_index=True, max_length=64, null=True)),
                ("value", models.CharField(max_length=500)),
                ("reason", models.TextField()),
                ("imposed_by", models.CharField(max_length=160)),
                ("imposed_at", models.DateTimeField()),
                ("lifted_by", models.CharField(blank=True, max_length=150)),
                ("lifted_at", models.DateTimeField(null=True)),
                ("lift_reason", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="TrailStep",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.IntegerField(help_text="That of its first event.")),
                ("actor", models.TextField()),
                ("at", models.DateTimeField()),
                ("kinds", reviewhub.core.fields.DocumentField(default=list, help_text="Of its events, in order.")),
                ("data", reviewhub.core.fields.DocumentField(default=list, help_text="The facts of each event.")),
                (
                    "seals",
                    reviewhub.core.fields.DigestField(
                        default="", help_text="Of the rows that must never change after it, end to end."
                    ),
                ),
                ("link", reviewhub.core.fields.DigestField(help_text="The start of the chain's head after it.")),
            ],
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("document", reviewhub.core.fields.DocumentField(help_text="The reviewer as it would become.")),
                ("author", models.CharField(max_length=150)),
                (
                    "fixtures",
                    reviewhub.core.fields.DocumentField(
                        help_text="For each case: its id and role, who approved it wrongly, and the tries made."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("passed", "Passed"),
                            ("refused", "Refused"),
                            ("unanswered", "Unanswered"),
                            ("superseded", "Superseded"),
                        ],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("finding", models.TextField(blank=True)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("started_at", models.DateTimeField()),
            ],
        ),
    ]
