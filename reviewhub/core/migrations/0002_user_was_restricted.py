from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="was_restricted",
            field=models.BooleanField(default=False, help_text="Only then is it worth looking for a sanction."),
        ),
    ]
