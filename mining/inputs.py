"""A mining study's stored settings, decisions and answers. See `kinds.results.Inputs`."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import cast

from django.db.models import Q, QuerySet
from django.forms import model_to_dict

from crowdsite.analysis import Plain
from crowdsite.studies.models import Answer, Participant, Study
from crowdsite.studies.results.counting import decisions_on_people
from mining.analysis import keys
from mining.analysis.fold import Entry, MiningAnalysis, design_of
from mining.analysis.values import Decisions, FrozenRules, Hypothesis, Settings, WavePlan, When
from mining.analysis.vocabulary import TermRow, Vocabulary
from mining.engine.design import Design
from mining.models import Confirmation, ListedRule

analysis = MiningAnalysis


def settings(study: Study) -> Settings:
    return Settings(**model_to_dict(study.mining), seed=study.seed)


def decisions(study: Study) -> Decisions:
    # Rules first: a term is always older than a rule that names it.
    listed = hypotheses(study)
    given = [each.key for each in listed if not each.removed]
    rules = study.listed_rules.filter(purpose=ListedRule.Purpose.FROZEN)
    frozen = list(rules.values_list("key", flat=True))
    row = Confirmation.objects.filter(study=study).first()
    confirmation = FrozenRules(**model_to_dict(row), rules=frozen) if row else None
    on_people: Plain = dict(decisions_on_people(study), waves=waves(study))
    return Decisions(
        **on_people, rules=given, hypotheses=listed, confirmation=confirmation, terms=_terms(study)
    )


def waves(study: Study) -> list[WavePlan]:
    rules = study.listed_rules.filter(purpose=ListedRule.Purpose.WAVE).values_list("key", flat=True)
    left_out = Participant.in_any_wave.filter(study=study, left_out=True).order_by("number")
    return [
        WavePlan(
            number=wave.number,
            rules=list(rules.filter(wave=wave.number)),
            last_participant=wave.last_participant,
            left_out=list(left_out.filter(wave=wave.number).values_list("number", flat=True)),
        )
        for wave in study.waves.all()
    ]


def hypotheses(study: Study) -> list[Hypothesis]:
    """One that was listed before launch stays on record, even if it is removed."""
    removed = Q(purpose=ListedRule.Purpose.REMOVED, listed=When.BEFORE)
    rows = study.listed_rules.filter(Q(purpose=ListedRule.Purpose.GIVEN) | removed)
    return [
        Hypothesis(**row, removed=row["purpose"] == ListedRule.Purpose.REMOVED)
        for row in cast(
            Iterable[Plain], rows.values("purpose", "key", "listed", "people", "planned")
        )
    ]


def study_design(study: Study) -> Design:
    decided = decisions(study)
    return design_of(settings(study), decided, Vocabulary(decided.terms))


def vocabulary_of(study: Study) -> Vocabulary:
    return Vocabulary(_terms(study))


def _terms(study: Study) -> list[TermRow]:
    return cast(list[TermRow], list(study.terms.order_by("pk").values(*TermRow.__annotations__)))


def askable(study: Study) -> Callable[[str], bool]:
    shown = vocabulary_of(study).shown
    return lambda key: shown.issuperset(keys.ids(key))


def entries(answers: QuerySet[Answer]) -> Iterator[Entry]:
    said = (f"report__{name}" for name in ("rule", "frequency", "confidence", "volunteered"))
    decode = cache(keys.decode)  # A rule's answers then share its sides in memory.
    theirs = ("participant__group", "participant__wave")
    rows = answers.values_list("participant__number", *said, "seq", *theirs)
    for person, key, *rest in rows.iterator():
        yield Entry(person, decode(key), *rest)
