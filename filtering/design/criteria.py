"""Adding, rewording and removing criteria."""

from collections import Counter

from django.db.models import Max
from django.utils import timezone

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadField, BadInput
from crowdsite.studies.answers.asking import live_leases
from crowdsite.studies.answers.questions import with_key
from crowdsite.studies.design.lifecycle import redrafting
from crowdsite.studies.design.validation import validated
from crowdsite.studies.log.decision_log import LastWord
from crowdsite.studies.log.ledger import changing_design, locked, log_change
from crowdsite.studies.models import Decision, Study
from filtering.analysis import keys
from filtering.design import known
from filtering.design.forms import CriterionForm
from filtering.engine.design import MAX_CRITERIA
from filtering.models import Criterion, criteria_of, sharing

WORDING = {"text": "question", "guidance": "guidance", "wanted": "wanted answer"}


def add(study: Study, wording: Plain) -> None:
    with redrafting(study):
        append(study, validated(CriterionForm, wording, "The criterion").instance)


def append(study: Study, criterion: Criterion) -> None:
    """Call it within `redrafting`, or for a study that is being made."""
    criterion.study, criterion.number = study, criteria_of(study).count() + 1
    if criterion.number > MAX_CRITERIA:
        raise BadInput(f"A study can have at most {MAX_CRITERIA} criteria.")
    if criteria_of(study).filter(text=criterion.text).exists():
        raise BadInput(f"“{criterion}” is a criterion already.")
    criterion.save()


def remove(criterion: Criterion) -> None:
    study = criterion.study
    with redrafting(study):
        study.all_criteria.filter(pk=criterion.pk).delete()
        for number, each in enumerate(criteria_of(study), 1):
            Criterion.objects.filter(pk=each.pk).update(number=number)


def reword(
    old: Criterion,
    wording: Plain,
    by: str,
    *,
    replacing: bool = False,
    meaning: str = "",
    drop_known: bool = False,
) -> None:
    """Clarify it or replace it. `meaning` says whether a yes is the "same" or "turned" round."""
    wording = validated(CriterionForm, wording, "The criterion").cleaned_data
    with locked(old.study):
        old, is_turned = Criterion.objects.get(pk=old.pk), meaning == "turned"
        changed = {name for name in WORDING if wording[name] != getattr(old, name)}
        if replacing and not changed:
            raise BadInput("Nothing is changed, so there is nothing to replace it with.")
        if {"text", "wanted"} <= changed and not meaning and has_answers_to_turn(old):
            raise BadField("meaning", "You changed both. Please say which of these holds.")
        if is_turned and not (replacing or old.study.is_draft):
            raise BadField("meaning", "Its votes would say the opposite. Replace it instead.")
        if is_turned or replacing:
            replace(old, wording, by, "drop" if drop_known else "turn" if is_turned else "keep")
        else:
            _clarify(old, wording, by)


def has_answers_to_turn(criterion: Criterion) -> bool:
    """Whether a wrong guess at what a change means could turn votes or known answers round."""
    return not criterion.study.is_draft or criterion.known.exists()


def _clarify(criterion: Criterion, wording: Plain, by: str) -> None:
    """The same question in better words, or with the other answer wanted. Its votes stay."""
    study = criterion.study
    with changing_design(study):
        _check_current(criterion, wording)
        for name, label in WORDING.items():
            change = (getattr(criterion, name), wording[name])
            text = f"Changed the {label} of criterion {criterion.number} from “{{}}” to “{{}}”."
            subject = f"{name} {criterion.source_of(name)}"
            CLARIFIED.decide(study, subject, change, by, text.format(*change))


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

    def asks_old(key: str) -> bool:
        return keys.decode(key)[1:] == (old.number, old.version)

    for offers in with_key(study.offers.all(), asks_old):
        offers.delete()
    for leases in with_key(live_leases(study), asks_old):
        leases.update(expires=timezone.now())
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
