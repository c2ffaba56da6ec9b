import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import reviewhub.core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0001_initial"),
        ("core", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Outlet",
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
                    "section",
                    models.CharField(
                        choices=[("notifications", "Notifications"), ("subscriptions", "Subscriptions")], max_length=16
                    ),
                ),
                ("document", reviewhub.core.fields.DocumentField()),
                ("enabled", models.BooleanField(default=True)),
                ("events_read", reviewhub.core.fields.DocumentField(help_text="A place in the cases' events.")),
                ("changes_read", reviewhub.core.fields.DocumentField(help_text="A place in the change log.")),
                ("sent", models.BigIntegerField(default=0)),
                ("sent_at", models.DateTimeField(null=True)),
                ("fault", models.TextField(blank=True, help_text="Why sending last failed. It never holds a secret.")),
                ("failing_since", models.DateTimeField(null=True)),
                ("failures", models.PositiveIntegerField(default=0, help_text="First attempts that failed in a row.")),
                ("resting_until", models.DateTimeField(null=True)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Preference",
            fields=[
                (
                    "person",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "address",
                    models.EmailField(
                        blank=True,
                        help_text="In place of the account's own. It plays no part in signing in.",
                        max_length=254,
                    ),
                ),
                (
                    "muted",
                    reviewhub.core.fields.DocumentField(
                        default=list, help_text="The topics that they have turned off."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Mailbox",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "queue",
                    models.CharField(
                        help_text="Whom it calls. Each queue has its own slots in a worker.", max_length=80
                    ),
                ),
                ("rank", models.BigIntegerField()),
                ("due_at", models.DateTimeField(null=True)),
                ("lease", models.CharField(default="", max_length=16)),
                (
                    "attempts",
                    models.PositiveIntegerField(default=0, help_text="Those that failed since the last success."),
                ),
                ("fault", models.TextField(blank=True)),
                ("waiting", reviewhub.core.fields.DocumentField(default=list)),
                (
                    "sending",
                    reviewhub.core.fields.DocumentField(
                        default=list, help_text="In the message that is out, or that last failed."
                    ),
                ),
                (
                    "told",
                    reviewhub.core.fields.DocumentField(
                        default=dict, help_text="When each recent notice came, so that it is not repeated."
                    ),
                ),
                ("sent_at", models.DateTimeField(null=True)),
                ("calm_at", models.DateTimeField(help_text="When its whole allowance of messages is back.", null=True)),
                (
                    "person",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "outlet",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mailboxes",
                        to="outreach.outlet",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "mailboxes",
                "constraints": [models.UniqueConstraint(fields=("outlet", "person"), name="one_mailbox_each")],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "queue",
                    models.CharField(
                        help_text="Whom it calls. Each queue has its own slots in a worker.", max_length=80
                    ),
                ),
                ("rank", models.BigIntegerField()),
                ("due_at", models.DateTimeField(null=True)),
                ("lease", models.CharField(default="", max_length=16)),
                (
                    "attempts",
                    models.PositiveIntegerField(default=0, help_text="Those that failed since the last success."),
                ),
                ("fault", models.TextField(blank=True)),
                ("event_id", models.BigIntegerField()),
                (
                    "is_held",
                    models.BooleanField(
                        default=False, help_text="Its case is quarantined, or is being answered blind."
                    ),
                ),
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
                    "outlet",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="outreach.outlet",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
                "indexes": [
                    models.Index(fields=["outlet", "due_at", "rank"], name="deliveries_due"),
                    models.Index(fields=["case"], name="deliveries_of_case"),
                    models.Index(
                        condition=models.Q(("is_held", False)), fields=["outlet", "rank"], name="deliveries_not_held"
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("outlet", "event_id"), name="one_delivery_per_event")],
            },
        ),
    ]
