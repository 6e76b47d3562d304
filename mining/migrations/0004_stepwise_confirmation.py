from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("mining", "0003_log_earlier_decisions")]

    operations = [
        # Rounds that are already frozen keep the test that they were frozen with.
        migrations.AddField("confirmation", "stepwise", models.BooleanField(default=False)),
        migrations.AlterField("confirmation", "stepwise", models.BooleanField(default=True)),
    ]
