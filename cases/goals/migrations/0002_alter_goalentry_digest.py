from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("goals", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="goalentry",
            name="digest",
            field=models.CharField(default="", help_text="Of the content, once that is erased.", max_length=40),
        ),
    ]
