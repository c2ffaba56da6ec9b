from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0003_alter_case_wake_on_alter_revision_cause"),
    ]

    operations = [
        migrations.AlterField(
            model_name="case",
            name="stop_reason",
            field=models.CharField(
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
    ]
