from django.db import migrations, models

import reviewhub.core.fields


class Migration(migrations.Migration):
    dependencies = [
        ("policies", "0002_domain_restored_at"),
    ]

    operations = [
        migrations.AlterField(
            model_name="policydecision",
            name="digest",
            field=models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
        ),
        migrations.AlterField(
            model_name="policydecision",
            name="id",
            field=reviewhub.core.fields.KeyField(max_length=32, primary_key=True, serialize=False),
        ),
    ]
