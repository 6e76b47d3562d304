from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("mining", "0007_waves"),
    ]

    operations = [
        migrations.AddField(
            model_name="term",
            name="unlike",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="term",
            name="vector",
            field=models.BinaryField(null=True),
        ),
    ]
