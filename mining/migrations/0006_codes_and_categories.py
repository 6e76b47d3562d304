from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("mining", "0005_hypotheses"),
    ]

    operations = [
        migrations.AddField(
            model_name="term",
            name="category",
            field=models.CharField(db_default="", default="", max_length=80),
        ),
        migrations.AddField(
            model_name="term",
            name="code",
            field=models.CharField(db_default="", default="", max_length=40),
        ),
        migrations.AlterField(
            model_name="term",
            name="text",
            field=models.CharField(max_length=200),
        ),
    ]
