"""Filling a study with simulated votes."""

from collections.abc import Sequence

from django.db import transaction

from crowdsite.simulator import demo_batches
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Study
from crowdsite.studies.operations import demos
from crowdsite.studies.results.recomputing import recompute
from filtering.asking import questions
from filtering.asking.phrases import POINTS
from filtering.engine import votes
from filtering.engine.simulation.planted import PlantedCrowd
from filtering.engine.simulation.runs import run_planted
from filtering.inputs import study_design
from filtering.models import Vote, criteria_of, items_of

FAILING = (
    {2, 5, 8, 11, 14, 17, 20, 23, 26, 29, 32, 35, 38},
    {3, 5, 9, 11, 15, 18, 20, 24, 27, 29, 33, 36, 38},
    {4, 7, 8, 12, 15, 17, 21, 23, 25, 29, 31, 33, 35, 39},
)
"""The demo's recipes that its simulated voters take to fail each criterion. Model-labelled."""


def simulate(study: Study) -> None:
    design = study_design(study)
    truth = [[item not in failing for failing in FAILING] for item in range(1, design.items + 1)]
    cast = run_planted(design, PlantedCrowd(truth, seed=study.seed), sitting=study.sitting).votes
    for batch, numbers in demo_batches(cast):
        store(study, batch, numbers)
        recompute(study)


@transaction.atomic
def store(study: Study, cast: Sequence[votes.Vote], numbers: dict[int, int]) -> None:
    """`numbers` gives each simulated person's participant number."""
    criteria, words = list(criteria_of(study)), words_of(study)
    item_ids = list(items_of(study).values_list("pk", flat=True))
    labels = {value: words[key] for key, value in POINTS.items()}
    replies, rows = [], []
    for vote in cast:
        criterion = criteria[vote.pair.criterion]
        prompt = questions.prompt_on(vote.pair.item + 1, criterion)
        replies.append(demos.Reply(numbers[vote.person], prompt, prompt.key))
        value = vote.value if criterion.wanted == "yes" else -vote.value
        item_id = item_ids[vote.pair.item]
        rows.append(Vote(item_id=item_id, criterion=criterion, value=value, option=labels[value]))
    for row, answer in zip(rows, demos.append_simulated(study, replies), strict=True):
        row.answer = answer
    Vote.objects.bulk_create(rows)
