import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import reviewhub.core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("policies", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=255)),
                (
                    "options",
                    reviewhub.core.fields.DocumentField(
                        default=dict, help_text="As in reviewhub.importing.reading.Options."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("finished", "Finished"),
                            ("refused", "Refused"),
                            ("stopped", "Stopped"),
                        ],
                        default="waiting",
                        max_length=8,
                    ),
                ),
                (
                    "tally",
                    reviewhub.core.fields.DocumentField(
                        default=dict, help_text="As in reviewhub.importing.importer.Tally; empty until it is read."
                    ),
                ),
                ("cause", models.TextField(blank=True, help_text="Why it was refused or stopped.")),
                (
                    "needs",
                    models.CharField(blank=True, help_text="The option that would let it be read.", max_length=16),
                ),
                ("created_at", models.DateTimeField()),
                ("lease", models.CharField(blank=True, max_length=16)),
                (
                    "due_at",
                    models.DateTimeField(
                        help_text="When to start, when the lease runs out, or once ended, when to delete it."
                    ),
                ),
                (
                    "account",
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
            name="UploadedBytes",
            fields=[
                (
                    "upload",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="importing.upload",
                    ),
                ),
                ("content", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="RefusedRow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("line", models.PositiveIntegerField()),
                ("cause", models.TextField()),
                (
                    "upload",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="refused_rows",
                        to="importing.upload",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(fields=["account", "id"], name="uploads_of_account"),
        ),
        migrations.AddIndex(
            model_name="upload",
            index=models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="uploads_due"),
        ),
        migrations.AddIndex(
            model_name="refusedrow",
            index=models.Index(fields=["upload", "line"], name="refused_rows_in_order"),
        ),
    ]
