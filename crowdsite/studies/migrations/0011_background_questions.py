"""Background lines become questions, and replies are kept by name and no longer by wording."""

from typing import Any

from django.db import migrations, models


def convert(apps: Any, _: object) -> None:
    for study in apps.get_model("studies", "Study").objects.all():
        names = {}
        for number, line in enumerate(study.background, 1):
            text, *parts = (part.strip() for part in line.split("|"))
            options = list(dict.fromkeys(filter(None, parts)))
            names[text] = f"about_{number}"
            form = {"type": "choice", "options": options} if options else {"type": "text"}
            study.questionnaire.append({"name": names[text], "text": text, **form})
        if not names:
            continue
        study.save(update_fields=["questionnaire"])
        people = list(study.participants.filter(background__isnull=False).only("background"))
        for person in people:
            said = person.background
            person.background = {names[text]: said[text] or None for text in names if text in said}
        study.participants.model.objects.bulk_update(people, ["background"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0010_waves"),
    ]

    operations = [
        migrations.AddField(
            model_name="browser", name="replied", field=models.JSONField(default=list)
        ),
        migrations.RunPython(convert),
        migrations.RemoveField(model_name="study", name="background"),
    ]
