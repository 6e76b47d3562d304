from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("filtering", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="audit",
            name="criteria",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="criterion",
            name="inherited",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="criterion",
            name="is_turned",
            field=models.BooleanField(default=False),
        ),
    ]
