"""Adding, rewording and removing criteria, and noting the answers that are known."""

from collections import Counter

from django import forms
from django.db.models import F, Max
from django.http import QueryDict
from django.utils import timezone

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.studies.answers.asking import live_leases
from crowdsite.studies.design.fields import ParagraphsField
from crowdsite.studies.design.lifecycle import redrafting
from crowdsite.studies.log.decision_log import LastWord
from crowdsite.studies.log.ledger import changing_design, log_change
from crowdsite.studies.models import Decision, Study
from filtering.design import known
from filtering.engine.design import MAX_CRITERIA
from filtering.models import Criterion, criteria_of, sharing

WORDING = {"text": "question", "guidance": "guidance", "wanted": "wanted answer"}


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


class RewordForm(CriterionForm):
    """It asks what a change means, wherever a guess could turn votes or known answers round."""

    meaning = forms.ChoiceField(
        label="If you change both the question and the wanted answer",
        choices=[
            ("same", "A yes means what it meant before"),
            ("turned", "The question is turned round: a yes means what a no meant"),
        ],
        widget=forms.RadioSelect,
        required=False,
    )
    drop_known = forms.BooleanField(
        label="If I replace it, my known answers no longer hold", required=False
    )

    def __init__(self, old: Criterion, data: QueryDict | None) -> None:
        super().__init__(data, initial={name: getattr(old, name) for name in WORDING})
        self.old = old
        if old.study.is_draft or not old.known.exists():
            del self.fields["drop_known"]
        if old.study.is_draft and not old.known.exists():
            del self.fields["meaning"]

    def clean(self) -> None:
        meaning = self.cleaned_data.get("meaning")
        if "replace" in self.data and WORDING.keys().isdisjoint(self.changed_data):
            self.add_error(None, "Nothing is changed, so there is nothing to replace it with.")
        elif meaning == "" and {"text", "wanted"} <= set(self.changed_data):
            self.add_error("meaning", "You changed both. Please say which of these holds.")
        elif meaning == "turned" and not ("replace" in self.data or self.old.study.is_draft):
            self.add_error("meaning", "Its votes would say the opposite. Replace it instead.")

    def store(self, by: str) -> None:
        data = self.cleaned_data
        is_turned = data.get("meaning") == "turned"
        if is_turned or "replace" in self.data:
            known_answers = "drop" if data.get("drop_known") else "turn" if is_turned else "keep"
            replace(self.old, data, by, known_answers)
        else:
            clarify(self.old, data, by)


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


def clarify(criterion: Criterion, wording: Plain, by: str) -> None:
    """The same question in better words, or with the other answer wanted. Its votes stay."""
    study = criterion.study
    with changing_design(study):
        _check_current(criterion, wording)
        before = {name: getattr(criterion, name) for name in WORDING}
        for name, label in WORDING.items():
            change = (before[name], wording[name])
            text = f"Changed the {label} of criterion {criterion.number} from “{{}}” to “{{}}”."
            CLARIFIED.decide(
                study, f"{name} {criterion.source_of(name)}", change, by, text.format(*change)
            )


def replace(old: Criterion, wording: Plain, by: str, known_answers: str = "keep") -> None:
    """Another question. The old one's votes stay in the export, and no longer count.

    `known_answers` says what becomes of them: "keep", "turn" or "drop".
    """
    study = old.study
    with changing_design(study):
        _check_current(old, wording)
        latest = study.all_criteria.filter(number=old.number).aggregate(last=Max("version"))["last"]
        new = Criterion(study=study, number=old.number, version=latest + 1, retired=True)
        vars(new).update({name: wording[name] for name in WORDING})
        same = [name for name in WORDING if wording[name] == getattr(old, name)]
        if known_answers != "drop":
            same.append("known")
            new.is_turned = old.is_turned != (known_answers == "turn")
        new.inherited = {part: old.source_of(part) for part in same}
        new.save()
        if known_answers != "drop":
            known.copy(old, new)
        text = f"Replaced the criterion “{old}” with “{new}”."
        REPLACED.decide(study, old.number, (old.pk, new.pk), by, text)
        if study.is_draft:
            old.delete()
            Criterion.objects.filter(pk=new.pk).update(version=1, inherited={}, is_turned=False)


def _check_current(criterion: Criterion, wording: Plain) -> None:
    criterion.refresh_from_db()
    if criterion.retired:
        raise BadInput("That criterion has been replaced meanwhile, so this was not saved.")
    if criteria_of(criterion.study).filter(text=wording["text"]).exclude(pk=criterion.pk).exists():
        raise BadInput(f"“{wording['text']}” is a criterion already.")


def _write_wording(study: Study, subject: str, value: str) -> None:
    name, source = subject.split()
    versions = [each.pk for each in sharing(study, name, int(source))]
    study.all_criteria.filter(pk__in=versions).update(**{name: value})
    _check_distinct(study)


def _check_distinct(study: Study) -> None:
    for text, count in Counter(criteria_of(study).values_list("text", flat=True)).items():
        if count > 1:
            raise BadInput(f"Two criteria would read “{text}”. Change the other one first.")


def _write_version(study: Study, number: str, pk: int) -> None:
    versions = study.all_criteria.filter(number=int(number))
    if (old := versions.get(retired=False)).pk == pk:
        return
    versions.update(retired=True)
    versions.filter(pk=pk).update(retired=False)
    ending = f":{old.number}:{old.version}"
    study.offers.filter(question__endswith=ending).delete()
    live_leases(study).filter(question__endswith=ending).update(expires=timezone.now())
    for criterion in versions.filter(pk__in=(old.pk, pk)):
        known.regrade(criterion)
    _check_distinct(study)


class _Replacing(LastWord):
    def take_back(self, decision: Decision) -> None:
        """What was decided about the replacement's own words or answers goes with it."""
        super().take_back(decision)
        study, entries = decision.study, list(decision.on_same_subject())
        standing = {entries[0].before, *(each.value for each in entries if not each.undone)}
        versions = study.all_criteria.filter(number=int(decision.subject))
        for topic, parts in ((CLARIFIED.topic, WORDING), (known.KNOWN.topic, ["known"])):
            gone = {v.pk for v in versions}
            gone -= {v.source_of(part) for v in versions if v.pk in standing for part in parts}
            for later in study.decisions.filter(topic=topic, undone=False, pk__gt=entries[0].pk):
                if int(later.subject.split()[1]) in gone:
                    Decision.objects.filter(pk=later.pk).update(undone=True)
                    log_change(study, "", f"Undid this along with its criterion: {later.text}")


CLARIFIED, REPLACED = LastWord("clarified", _write_wording), _Replacing("replaced", _write_version)
