import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("mining", "0001_initial"),
    ]

    operations = [
        migrations.RenameField(model_name="term", old_name="before", new_name="origin"),
        migrations.AddField(
            model_name="confirmation",
            name="erased",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="confirmation",
            name="last_answer",
            field=models.PositiveBigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="confirmation",
            name="lost_rules",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="confirmation",
            name="people",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="term",
            name="reworded_from",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="rewordings",
                to="mining.term",
            ),
        ),
    ]
