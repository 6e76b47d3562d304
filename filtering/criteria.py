"""Adding, rewording and removing criteria, and noting the answers that are known."""

from django import forms
from django.db.models import F
from django.utils import timezone

from crowdsite.files.errors import BadInput
from crowdsite.studies.asking import live_leases
from crowdsite.studies.fields import ParagraphsField
from crowdsite.studies.ledger import log_change, revising
from crowdsite.studies.lifecycle import redrafting
from crowdsite.studies.models import Study
from filtering.engine.design import MAX_CRITERIA
from filtering.models import Criterion, Item, Known, criteria_of, known_in

MAX_PRACTICE = 10


class CriterionForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Criterion
        fields = ["text", "guidance", "wanted"]
        field_classes = {"guidance": ParagraphsField}
        widgets = {"guidance": forms.Textarea({"rows": 2})}
        labels = {"text": "Question", "wanted": "Keep items for which the answer is"}
        help_texts = {
            "text": "One yes-or-no question, such as “Is this dish vegetarian?”",
            "guidance": "Optional: what counts, and what does not.",
        }


def add(study: Study, criterion: Criterion) -> None:
    """Call it while redrafting."""
    criterion.study, criterion.number = study, criteria_of(study).count() + 1
    if criterion.number > MAX_CRITERIA:
        raise BadInput(f"A study can have at most {MAX_CRITERIA} criteria.")
    if criteria_of(study).filter(text=criterion.text).exists():
        raise BadInput(f"“{criterion}” is a criterion already.")
    criterion.save()


def remove(criterion: Criterion) -> None:
    study = criterion.study
    with redrafting(study):
        criterion.delete()
        for later in criteria_of(study).filter(number__gt=criterion.number):
            Criterion.objects.filter(pk=later.pk).update(number=F("number") - 1)


def replace(old: Criterion, new: Criterion, by: str) -> None:
    """The old version's votes stay in the export, and no longer count."""
    study = old.study
    with revising(study):
        if not criteria_of(study).filter(pk=old.pk).update(retired=True):
            raise BadInput("That criterion has been reworded meanwhile.")
        if criteria_of(study).filter(text=new.text).exists():
            raise BadInput(f"“{new}” is a criterion already.")
        new.study, new.number, new.version = study, old.number, old.version + (not study.is_draft)
        new.save()
        # Whether an item passes is still known. If the question is turned round, so is the answer.
        for known in old.known.all():
            if new.wanted != old.wanted and new.text != old.text:
                known.answer = "no" if known.answer == "yes" else "yes"
            known.criterion = new
            known.save()
        ending = f":{old.number}:{old.version}"
        study.offers.filter(question__endswith=ending).delete()
        live_leases(study).filter(question__endswith=ending).update(expires=timezone.now())
        log_change(study, by, f"Replaced the criterion “{old}” with “{new}”.")
        if study.is_draft:
            old.delete()


def set_known(
    item: Item, criterion: Criterion, answer: str, practice: bool, explanation: str
) -> None:
    """An empty answer forgets it. Call it while revising."""
    if not answer:
        item.known.filter(criterion=criterion).delete()
        return
    values = {"answer": answer, "practice": practice, "explanation": explanation}
    Known.objects.update_or_create(item=item, criterion=criterion, defaults=values)
    if practice and known_in(item.study).filter(practice=True).count() > MAX_PRACTICE:
        raise BadInput(f"A study can have at most {MAX_PRACTICE} practice questions.")
