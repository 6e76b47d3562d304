"""What a researcher waits for on the way to a paper, in CPU seconds. `Site.call` runs these."""

import io
import random
import time
from collections.abc import Callable
from functools import partial
from unittest import mock

from django.contrib.auth.models import User
from django.core.cache import cache
from django.test import Client

from benchmarks.load import studies, world
from crowdsite.studies.accounts import teams
from crowdsite.studies.design import lifecycle, studyfile
from crowdsite.studies.models import Participant, Study
from crowdsite.studies.participants.questionnaire import Question
from crowdsite.studies.results import bundling, exporting, recomputing
from crowdsite.studies.workers import dispatch

SLUG, PEOPLE, HYPOTHESES, ITEMS = "paper", 2000, 8, 10
GROUPS = ("men", "women")
QUESTIONS = (
    Question("gender", "Gender", "choice", required=True, options=GROUPS),
    Question("age", "Age", "number"),
    Question(
        "stress",
        "Stress",
        "likert",
        options=("never", "seldom", "sometimes", "often", "always"),
        items=[f"Item {number}" for number in range(ITEMS)],
    ),
)
PAGES = {
    "A split": "groups/?by=gender",
    "The page of a forest plot by group": "forest/?by=gender",
    "That plot as PNG": "forest/plot.png?by=gender",
}


@mock.patch.object(dispatch, "send", lambda task, pk: None)
def fill() -> None:
    pairs = [[2 * number, 2 * number + 1] for number in range(HYPOTHESES)]
    rules = [{"if": [world.term(a)], "then": [world.term(b)]} for a, b in pairs]
    study = studyfile.create({**world.design("mining", 1), "slug": SLUG, "rules": rules})
    teams.add_owner(study, User.objects.create_user(world.USER))
    lifecycle.move(study, Study.State.OPEN, by="")
    asked = [each.table() for each in QUESTIONS]
    Study.objects.update(simulated=True, questionnaire=asked, compare_by="gender")
    studies.fill_mining(study := Study.objects.get(), PEOPLE * world.SITTING, pairs)
    rng, people = random.Random(1), list(study.participants.all())
    for person in people:
        person.group = GROUPS[rng.random() > 0.35]
        person.background = {"gender": person.group, "age": rng.randint(18, 80)}
        person.background |= {item: rng.randint(1, 5) for item in QUESTIONS[-1].parts}
    Participant.objects.bulk_update(people, ["group", "background"], batch_size=200)
    recomputing.recompute(Study.objects.get())


def timed() -> list[tuple[str, float, float]]:
    """Each thing's first run in this process, which loads what it needs, and its second."""
    study, client = Study.objects.get(slug=SLUG), Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get(username=world.USER))

    def visit(page: str) -> None:
        assert client.get(f"/studies/{SLUG}/{page}").status_code == 200, page

    def seconds(run: Callable[[], object]) -> float:
        cache.clear()
        began = time.process_time()
        run()
        return time.process_time() - began

    visit("team/")  # A running site has its addresses and templates loaded.
    runs: dict[str, Callable[[], object]] = {n: partial(visit, page) for n, page in PAGES.items()}
    for each in bundling.downloads(study):
        if each.name.startswith(("data-", "report")):
            runs[each.name] = partial(exporting.write, study, each, io.BytesIO())
    return [(name, seconds(run), seconds(run)) for name, run in runs.items()]
