from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("records", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="recordversion",
            name="digest",
            field=models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
        ),
    ]
