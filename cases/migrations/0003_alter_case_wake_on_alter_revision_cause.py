from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0002_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="case",
            name="wake_on",
            field=models.CharField(
                blank=True,
                choices=[
                    ("date", "Date"),
                    ("evidence", "Evidence"),
                    ("primary_source", "Primary source"),
                    ("capacity", "Capacity"),
                    ("backlog", "Backlog"),
                    ("budget", "Budget"),
                    ("incident", "Incident"),
                    ("work", "Work"),
                ],
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="revision",
            name="cause",
            field=models.CharField(
                choices=[
                    ("opened", "Opened"),
                    ("evidence", "Evidence"),
                    ("signal", "Signal"),
                    ("edit", "Edit"),
                    ("risk", "Risk"),
                    ("appeal", "Appeal"),
                    ("reopened", "Reopened"),
                    ("released", "Released"),
                    ("undo", "Undo"),
                    ("submission", "Submission"),
                    ("plan", "Plan"),
                    ("go_ahead", "Go ahead"),
                ],
                max_length=10,
            ),
        ),
    ]
