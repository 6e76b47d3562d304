"""Filling a study with simulated answers."""

from collections.abc import Sequence

from django.db import transaction

from crowdsite.simulator import demo_batches
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Study
from crowdsite.studies.operations import demos
from crowdsite.studies.results.recomputing import recompute
from mining.analysis import keys
from mining.asking import questions, sentences
from mining.engine import rules
from mining.engine.simulation.crowds import DropdownCrowd
from mining.engine.simulation.synthetic import planted
from mining.engine.simulation.trials import run_trial
from mining.inputs import study_design, vocabulary_of
from mining.models import Report

HABITS = (
    ("have a headache", "drink water"),
    ("feel tired", "drink coffee"),
    ("feel stressed", "go for a walk"),
    ("feel stressed", "eat something sweet"),
    ("feel bored", "scroll on my phone"),
    ("cannot sleep", "scroll on my phone"),
    ("cannot sleep", "read a book"),
    ("feel lonely", "call a friend"),
    ("feel low", "listen to music"),
    ("exercise", "sleep well"),
)
"""Made up, and planted in the demo's simulated crowd."""
ANSWERS = 1200


def simulate(study: Study) -> None:
    design = study_design(study)
    habits = [rules.Rule.of([condition], [outcome]) for condition, outcome in HABITS]
    population = planted(design, design.terms, habits, seed=study.seed)
    crowd = DropdownCrowd(population, design, study.seed)
    trial = run_trial(design, crowd, truth=set(), budget=ANSWERS, sitting=study.sitting)
    for batch, numbers in demo_batches(trial.answers):
        store(study, batch, numbers)
        recompute(study)


@transaction.atomic
def store(study: Study, reports: Sequence[rules.RuleAnswer], numbers: dict[int, int]) -> None:
    """`numbers` gives each simulated person's participant number."""
    vocabulary, words = vocabulary_of(study), words_of(study)
    often = {value: label for label, value in sentences.frequency_options(words, study.mining)}
    follows = {value: label for label, value in sentences.confidence_options(words, study.mining)}
    rule_keys = [keys.encode(*vocabulary.sides(report.rule)) for report in reports]
    open_prompt = questions.prompt(study, "", words)
    replies = [
        demos.Reply(
            numbers[report.person],
            open_prompt
            if report.volunteered
            else questions.closed(study, key, vocabulary.texts, words),
            key,
        )
        for report, key in zip(reports, rule_keys, strict=True)
    ]
    stored = Report.objects.bulk_create(
        Report(
            answer=answer,
            rule=key,
            volunteered=report.volunteered,
            frequency=report.frequency,
            frequency_option=often[report.frequency],
            confidence=report.confidence,
            confidence_option="" if report.confidence is None else follows[report.confidence],
        )
        for answer, key, report in zip(
            demos.append_simulated(study, replies), rule_keys, reports, strict=True
        )
    )
    link = Report.terms.through
    link.objects.bulk_create(
        link(report_id=report.pk, term_id=id_) for report in stored for id_ in keys.ids(report.rule)
    )
