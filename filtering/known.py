"""The answers that the researcher knows, and whether each vote agrees with them."""

from collections.abc import Mapping

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.studies.decision_log import LastWord
from crowdsite.studies.models import Answer, Study
from filtering.models import Criterion, Item, Known, YesNo, known_in

MAX_PRACTICE = 10
FIELDS = ("answer", "practice", "explanation")
OPPOSITE: Mapping[str, str] = {YesNo.YES: YesNo.NO, YesNo.NO: YesNo.YES}


def decide(item: Item, criterion: Criterion, values: Plain, by: str = "") -> None:
    """An empty answer forgets it. Call it while revising."""
    study = item.study
    before = item.known.filter(criterion=criterion).values(*FIELDS).first()
    after = {name: values[name] for name in FIELDS} if values["answer"] else None
    text = f"Set the known answer of item {item.number} to “{criterion}”: "
    text += (
        f"{values['answer'] or 'not known'}{', as practice' * bool(after and after['practice'])}."
    )
    KNOWN.decide(study, f"{item.pk} {criterion.pk}", (before, after), by, text)
    if values["practice"] and known_in(study).filter(practice=True).count() > MAX_PRACTICE:
        raise BadInput(f"A study can have at most {MAX_PRACTICE} practice questions.")


def copy(old: Criterion, new: Criterion, *, turn: bool) -> None:
    copies = list(old.known.order_by("pk"))
    for each in copies:
        each.pk, each.criterion = None, new
        each.answer = OPPOSITE[each.answer] if turn else each.answer
    Known.objects.bulk_create(copies)


def regrade(criterion: Criterion, item: int | None = None) -> None:
    """Nobody is right or wrong on a criterion that has been replaced."""
    votes = criterion.votes.all() if item is None else criterion.votes.filter(item=item)
    Answer.objects.filter(vote__in=votes, correct__isnull=False).update(correct=None)
    for answer in () if criterion.retired else YesNo.values:
        about = votes.filter(item__in=criterion.known.filter(answer=answer).values("item"))
        Answer.objects.filter(vote__in=about.filter(value__gt=0)).update(correct=answer == "yes")
        Answer.objects.filter(vote__in=about.filter(value__lt=0)).update(correct=answer == "no")


def _write(study: Study, subject: str, values: Plain | None) -> None:
    item, criterion = map(int, subject.split())
    if values is None:
        Known.objects.filter(item=item, criterion=criterion).delete()
    else:
        Known.objects.update_or_create(item_id=item, criterion_id=criterion, defaults=values)
    if not study.is_draft:
        regrade(study.all_criteria.get(pk=criterion), item)


KNOWN = LastWord("known", _write)
