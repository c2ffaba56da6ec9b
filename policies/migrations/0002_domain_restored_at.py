from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("policies", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="domain",
            name="restored_at",
            field=models.DateTimeField(help_text="When it was last restored from a backup.", null=True),
        ),
    ]
