"""Release 1 did not zero what it freed, and a scrub looks only where copies can linger since."""

from typing import Any

from django.db import migrations


def write_anew(apps: Any, editor: Any) -> None:
    if editor.connection.vendor == "sqlite" and apps.get_model("studies.Study").objects.exists():
        editor.execute("VACUUM")


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("studies", "0006_undos")]
    operations = [migrations.RunPython(write_anew, migrations.RunPython.noop)]
