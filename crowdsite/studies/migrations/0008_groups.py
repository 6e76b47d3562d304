from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0007_write_anew"),
    ]

    operations = [
        migrations.AddField(
            model_name="participant",
            name="group",
            field=models.CharField(blank=True, db_default="", default="", max_length=200),
        ),
        migrations.AddField(
            model_name="study",
            name="compare_by",
            field=models.CharField(blank=True, db_default="", default="", max_length=64),
        ),
    ]
