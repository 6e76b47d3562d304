"""Version 1 kept no searches or citations, and only the number of the duplicates it dropped."""

from typing import Any

from django.db import migrations

from crowdsite.files.lists import reference_in

BATCH = 500


def gather(apps: Any, schema_editor: Any) -> None:
    items = apps.get_model("filtering", "Item").objects
    for study, repeats in apps.get_model("filtering", "Setup").objects.values_list(
        "study", "repeats"
    ):
        imported = items.filter(study=study).exclude(columns={})
        pks = list(imported.values_list("pk", flat=True))
        if pks or repeats:
            name = "Earlier imports"
            searches = apps.get_model("filtering", "Search").objects
            imported.update(
                search=searches.create(study_id=study, name=name, source=name, dropped=repeats)
            )
        for start in range(0, len(pks), BATCH):
            some = list(items.filter(pk__in=pks[start : start + BATCH]).only("columns", "ris"))
            for item in some:
                item.reference = reference_in(item.columns, item.ris).as_json()
            items.bulk_update(some, ["reference"])


class Migration(migrations.Migration):
    dependencies = [("filtering", "0005_searches_and_duplicates")]
    operations = [
        migrations.RunPython(gather, migrations.RunPython.noop),
        migrations.RemoveField(model_name="setup", name="repeats"),
    ]
