"""A mining study's stored settings, decisions and answers. See `kinds.results.Inputs`."""

from collections.abc import Iterator

from django.db.models import QuerySet

from crowdsite.analysis import Plain
from crowdsite.studies.design.validation import values_of
from crowdsite.studies.models import Answer, Study
from crowdsite.studies.results import recomputing
from mining.analysis import keys
from mining.analysis.fold import Entry, MiningAnalysis, design_of
from mining.analysis.vocabulary import Vocabulary
from mining.design.setup_form import SetupForm
from mining.engine.design import Design
from mining.models import Confirmation, ListedRule

analysis = MiningAnalysis
FROZEN = ("support", "confidence", "last_answer")


def settings(study: Study) -> Plain:
    return values_of(SetupForm(study, None, study.mining))


def decisions(study: Study) -> Plain:
    # Rules first: a term is always older than a rule that names it.
    given, frozen = (
        list(study.listed_rules.filter(purpose=purpose).values_list("key", flat=True))
        for purpose in (ListedRule.Purpose.GIVEN, ListedRule.Purpose.FROZEN)
    )
    thresholds = Confirmation.objects.filter(study=study).values(*FROZEN).first()
    confirmation = {**thresholds, "rules": frozen} if thresholds else None
    return {"rules": given, "confirmation": confirmation, "terms": _terms(study)}


def study_design(study: Study) -> Design:
    decided = recomputing.decisions(study)
    return design_of({**settings(study), "seed": study.seed}, decided, Vocabulary(decided["terms"]))


def vocabulary_of(study: Study) -> Vocabulary:
    return Vocabulary(_terms(study))


def _terms(study: Study) -> list[Plain]:
    terms = study.terms.order_by("pk")
    return list(
        terms.values("id", "text", "status", "merged_into", "role", "starting", "reworded_from")
    )


def entries(answers: QuerySet[Answer]) -> Iterator[Entry]:
    said = (f"report__{name}" for name in ("rule", "frequency", "confidence", "volunteered"))
    for person, key, *rest in answers.values_list("participant__number", *said, "seq").iterator():
        yield Entry(person, keys.decode(key), *rest)
