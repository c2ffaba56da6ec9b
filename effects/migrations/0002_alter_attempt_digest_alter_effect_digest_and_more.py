from django.db import migrations, models

import reviewhub.core.fields


class Migration(migrations.Migration):
    dependencies = [
        ("effects", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="attempt",
            name="digest",
            field=models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
        ),
        migrations.AlterField(
            model_name="effect",
            name="digest",
            field=models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
        ),
        migrations.AlterField(
            model_name="effect",
            name="key",
            field=reviewhub.core.fields.KeyField(max_length=48, primary_key=True, serialize=False),
        ),
    ]
