from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0004_alter_case_stop_reason"),
    ]

    operations = [
        migrations.AddField(
            model_name="certificate",
            name="renewals_failed",
            field=models.PositiveIntegerField(default=0, help_text="In this term."),
        ),
        migrations.AddField(
            model_name="certificate",
            name="renewed_on",
            field=models.PositiveIntegerField(default=0, help_text="The audits that its last renewal rests on."),
        ),
        migrations.AddField(
            model_name="humandecision",
            name="evidence_opened",
            field=models.BooleanField(help_text="By the page's word. Null if it had none to open.", null=True),
        ),
        migrations.AlterField(
            model_name="certificate",
            name="passed_at",
            field=models.DateTimeField(help_text="Or was last renewed.", null=True),
        ),
    ]
