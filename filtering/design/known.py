"""The answers that the researcher knows, and whether each vote agrees with them."""

from collections.abc import Mapping

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.studies.design.validation import validated
from crowdsite.studies.log import many
from crowdsite.studies.log.decision_log import LastWord
from crowdsite.studies.log.ledger import changing_design
from crowdsite.studies.models import Answer, Study
from filtering.design.forms import KnownForm
from filtering.models import Criterion, Item, Known, Vote, YesNo, known_in, sharing

MAX_PRACTICE = 10
FIELDS = ("answer", "practice", "explanation")
OPPOSITE: Mapping[str, str] = {YesNo.YES: YesNo.NO, YesNo.NO: YesNo.YES}


def decide_all(item: Item, answers: Mapping[Criterion, Plain], by: str) -> None:
    with changing_design(item.study):
        for criterion, values in answers.items():
            decide(item, criterion, validated(KnownForm, values, "The answer").cleaned_data, by)


def decide(item: Item, criterion: Criterion, values: Plain, by: str = "") -> None:
    """An empty answer forgets it. Call it within `rebuild_after`."""
    before = item.known.filter(criterion=criterion).values(*FIELDS).first()
    after = {name: values[name] for name in FIELDS} if values["answer"] else None
    said = f"{values['answer']}{', as practice' * values['practice']}" if after else "not known"
    text = f"Set the known answer of item {item.number} to “{criterion}”: {said}."
    change = (_turned(before, criterion), _turned(after, criterion))
    KNOWN.decide(item.study, f"{item.pk} {criterion.source_of('known')}", change, by, text)


def _turned(values: Plain | None, criterion: Criterion) -> Plain | None:
    """Between this version's answer and that of the version which brought its known answers."""
    if values is None or not criterion.is_turned:
        return values
    return {**values, "answer": OPPOSITE[values["answer"]]}


def copy(old: Criterion, new: Criterion) -> None:
    is_same = new.is_turned == old.is_turned
    rows = (
        (new.pk, item, answer if is_same else OPPOSITE[answer], *rest)
        for item, answer, *rest in old.known.order_by("pk").values_list("item", *FIELDS)
    )
    many.insert(Known, ("criterion", "item", *FIELDS), rows)


def regrade(criterion: Criterion, item: int | None = None) -> None:
    """Nobody is right or wrong on a criterion that has been replaced."""
    items = list(criterion.known.values_list("item", flat=True)) if item is None else [item]
    # By their items alone, or the database may go through all of the criterion's votes.
    on_items = Vote.objects.filter(item__in=items).values_list("pk", "criterion", "item", "value")
    right = {} if criterion.retired else dict(criterion.known.values_list("item", "answer"))
    grades = (
        ((value > 0) == (right[on] == YesNo.YES) if value and on in right else None, pk)
        for pk, version, on, value in on_items
        if version == criterion.pk
    )
    many.update(Answer, ["correct"], grades)


def _write(study: Study, subject: str, values: Plain | None) -> None:
    item, source = map(int, subject.split())
    for criterion in sharing(study, "known", source):
        if (own := _turned(values, criterion)) is None:
            Known.objects.filter(item=item, criterion=criterion).delete()
        else:
            Known.objects.update_or_create(item_id=item, criterion=criterion, defaults=own)
        if not study.is_draft:
            regrade(criterion, item)
    is_practice = values is not None and values["practice"]
    if is_practice and known_in(study).filter(practice=True).count() > MAX_PRACTICE:
        raise BadInput(f"A study can have at most {MAX_PRACTICE} practice questions.")


KNOWN = LastWord("known", _write)
