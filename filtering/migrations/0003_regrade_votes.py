"""A database of version 1 graded each vote by the known answer of the moment."""

from typing import Any

from django.db import migrations


def regrade(apps: Any, schema_editor: Any) -> None:
    answers = apps.get_model("studies", "Answer").objects
    answers.filter(vote__isnull=False, correct__isnull=False).update(correct=None)
    known = apps.get_model("filtering", "Known").objects.filter(criterion__retired=False)
    for item, criterion, answer in known.values_list("item", "criterion", "answer"):
        pair = {"vote__item": item, "vote__criterion": criterion}
        answers.filter(**pair, vote__value__gt=0).update(correct=answer == "yes")
        answers.filter(**pair, vote__value__lt=0).update(correct=answer == "no")


class Migration(migrations.Migration):
    dependencies = [
        ("filtering", "0002_versions_and_audits"),
        ("studies", "0003_count_pay_and_progress"),
    ]
    run_before = [("studies", "0004_field_names")]
    operations = [migrations.RunPython(regrade, migrations.RunPython.noop)]
