"""Fill in what a database of version 1 did not store about its participants."""

from typing import Any

from django.db import migrations
from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce


def count(rows: Any) -> Coalesce:
    theirs = rows.filter(participant=OuterRef("pk")).values("participant")
    return Coalesce(Subquery(theirs.annotate(count=Count("pk")).values("count")), 0)


def fill(apps: Any, schema_editor: Any) -> None:
    Answer, Lease, Ledger, Participant, Receipt = (
        apps.get_model("studies", name)
        for name in ("Answer", "Lease", "Ledger", "Participant", "Receipt")
    )
    Ledger.objects.update(engine=1)
    Participant.objects.exclude(exit="").update(is_out=True)
    sitting = Lease.objects.filter(turn__gt=OuterRef("sitting_began"))
    Participant.objects.update(
        paid=count(Answer.objects.filter(undone=False)),
        skips=count(sitting.filter(outcome="skipped")),
        checks_given=count(sitting.filter(purpose="attention")),
    )
    # The erased answers are known only as a sum: what the budget has paid for beyond the rest.
    for study, spent in Ledger.objects.values_list("study", "spent"):
        stored = Answer.objects.filter(study=study, undone=False, lease__holds_place=True)
        if (erased := spent - stored.count()) > 0:
            Receipt.objects.create(study_id=study, cohort="main", paid=erased)


class Migration(migrations.Migration):
    dependencies = [("studies", "0002_people_and_decisions")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
