import reviewhub.core.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Contribution",
            fields=[
                ("case_id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("domain_id", models.CharField(max_length=64)),
                ("author", models.CharField(max_length=150)),
                ("stances", reviewhub.core.fields.DocumentField(default=dict)),
                ("uncounted_since", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("uncounted_since__isnull", False)),
                        fields=["uncounted_since"],
                        name="contributions_to_count",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Standing",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("domain_id", models.CharField(max_length=64)),
                ("account", models.CharField(max_length=150)),
                ("may_dispute", models.BooleanField(default=False)),
                ("suspended_until", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("domain_id", "account"), name="one_standing_per_domain")
                ],
            },
        ),
    ]
