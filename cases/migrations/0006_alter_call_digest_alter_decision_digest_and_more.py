from django.db import migrations, models

import reviewhub.core.fields


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0005_renewals_and_opened_evidence"),
    ]

    operations = [
        migrations.AlterField(
            model_name="call",
            name="digest",
            field=models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
        ),
        migrations.AlterField(
            model_name="decision",
            name="digest",
            field=models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
        ),
        migrations.AlterField(
            model_name="event",
            name="link",
            field=models.CharField(help_text="The start of the chain's head after this event.", max_length=12),
        ),
        migrations.AlterField(
            model_name="evidence",
            name="digest",
            field=models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
        ),
        migrations.AlterField(
            model_name="humandecision",
            name="digest",
            field=models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
        ),
        migrations.AlterField(
            model_name="revision",
            name="digest",
            field=models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
        ),
        migrations.AlterField(
            model_name="signal",
            name="digest",
            field=models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
        ),
        migrations.AlterField(
            model_name="signal",
            name="id",
            field=reviewhub.core.fields.KeyField(max_length=32, primary_key=True, serialize=False),
        ),
    ]
