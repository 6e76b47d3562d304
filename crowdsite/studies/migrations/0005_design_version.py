"""Rehearsals went by the epoch, and now go by a count of the design's changes."""

from typing import Any

from django.db import migrations, models


def count_from_the_epoch(apps: Any, schema_editor: Any) -> None:
    apps.get_model("studies", "Ledger").objects.update(design_version=models.F("epoch"))
    for job in apps.get_model("studies", "Job").objects.filter(name="rehearsal"):
        job.arguments["design_version"] = job.arguments.pop("epoch")
        job.save(update_fields=["arguments"])


class Migration(migrations.Migration):
    dependencies = [("studies", "0004_field_names")]

    operations = [
        migrations.AddField("ledger", "design_version", models.PositiveBigIntegerField(default=1)),
        migrations.RunPython(count_from_the_epoch),
    ]
