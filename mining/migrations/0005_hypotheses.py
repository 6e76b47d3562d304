from typing import Any

from django.db import migrations, models


def note_when_listed(apps: Any, schema_editor: Any) -> None:
    """Version 1 kept no record of it, so only a draft's rules are known to precede the launch."""
    rules = apps.get_model("mining", "ListedRule").objects.filter(purpose="given")
    rules.filter(study__state="draft").update(listed="before launch")
    decisions = apps.get_model("studies", "Decision").objects.filter(topic="rules")
    for study, key, value in decisions.values_list("study", "subject", "value"):
        if value is not None:
            rules.filter(study=study, key=key).update(listed="after launch")
    # The stored results get a column for the rules that differ by group. The first engine's are
    # never shown, and stay until they are replaced.
    results = apps.get_model("studies", "StoredResults").objects.filter(study__kind="mining")
    results.exclude(study__ledger__engine=1).delete()
    ledgers = apps.get_model("studies", "Ledger").objects.filter(study__kind="mining")
    ledgers.update(epoch=models.F("epoch") + 1)


class Migration(migrations.Migration):
    dependencies = [
        ("mining", "0004_stepwise_confirmation"),
        ("studies", "0006_undos"),
    ]

    operations = [
        migrations.AddField(
            model_name="listedrule",
            name="listed",
            field=models.CharField(default="not recorded", max_length=15),
        ),
        migrations.AddField(
            model_name="listedrule",
            name="people",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="listedrule",
            name="planned",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="listedrule",
            name="purpose",
            field=models.CharField(
                choices=[
                    ("given", "To be asked from the start"),
                    ("removed", "Given, and removed after launch"),
                    ("frozen", "To be confirmed"),
                ],
                max_length=10,
            ),
        ),
        migrations.RunPython(note_when_listed),
    ]
