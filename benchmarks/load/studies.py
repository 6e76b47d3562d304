"""Studies of a given size, with simulated answers. `Site.call` runs these beside a site."""

import random
import statistics
import time
from typing import Any
from unittest import mock

from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks.load import world
from benchmarks.load.crowd import HIDDEN
from crowdsite.engine.seeds import generator
from crowdsite.studies import dispatch, lifecycle, recomputing, studyfile, teams
from crowdsite.studies.models import Link, Study
from filtering import demo as filtering_demo
from filtering.engine.strategies import filterer
from filtering.engine.votes import Pair
from mining import demo as mining_demo
from mining.engine.rules import Report, Rule

BATCH = 5000
PROBE_ANSWERS = 200
OPEN_SHARE = 0.1


def _no_task(task: str, pk: int) -> None:
    """Outside a web process, tasks would run in line."""


@mock.patch.object(dispatch, "send", _no_task)
def fill(kind: str, times: float, slug: str) -> dict[str, Any]:
    """`times` the usual size."""
    study = studyfile.create({**world.design(kind, times), "slug": slug})
    lifecycle.move(study, Study.State.OPEN, by="")
    Study.objects.filter(pk=study.pk).update(simulated=True)
    study = Study.objects.get(pk=study.pk)
    user = User.objects.first() or User.objects.create_user(world.USER, password=world.PASSWORD)
    teams.add_owner(study, user)
    answers = int(world.USUAL[kind].answers * times)
    (_fill_mining if kind == "mining" else _fill_filtering)(study, answers)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")  # As autovacuum would have done while the study grew.
    began = time.perf_counter()
    recomputing.recompute(study)
    link = study.links.get(purpose=Link.Purpose.OPEN).get_absolute_url()
    return {"link": link, "rebuild": time.perf_counter() - began}


def _fill_filtering(study: Study, answers: int) -> None:
    """Votes on what the engine asks for, so that the study is as a real crowd would leave it."""
    engine, cast = filterer(filtering_demo.study_design(study)), 0
    rng = random.Random(study.seed)
    while cast < answers:
        pairs: dict[int, Pair] = {}
        for offer in engine.offers():
            pairs.setdefault(offer.question.item, offer.question)
            if len(pairs) == min(BATCH, answers // 25, answers - cast):
                break
        votes = [
            world.vote((cast + n) // world.SITTING, pair, rng)
            for n, pair in enumerate(pairs.values())
        ]
        assert votes, "The study is decided before it has its size."
        for vote in votes:
            engine.add(vote)
        filtering_demo.store(study, votes, {vote.person: vote.person + 1 for vote in votes})
        cast += len(votes)


def _fill_mining(study: Study, answers: int) -> None:
    design, rng = mining_demo.study_design(study), random.Random(study.seed)
    terms, draws = len(design.terms), generator(study.seed, "rules")
    # About ten answers on each rule that is asked about, of which a fifth have three terms.
    rules = [world.habit(terms, rng) for _ in range(terms // 4)]
    rules += [draws.choice(terms, 2 + (n % 5 == 0), False).tolist() for n in range(answers // 10)]
    reports = []
    for person in range(answers // world.SITTING):
        for numbers in rng.sample(rules, world.SITTING):
            volunteered = rng.random() < OPEN_SHARE
            *condition, outcome = numbers = world.habit(terms, rng) if volunteered else numbers
            often, follows = world.report(numbers, rng)
            rule = Rule.of(map(world.term, condition), [world.term(outcome)])
            frequency = design.frequencies[max(often, volunteered)]
            confidence = design.confidences[follows] if frequency else None
            reports.append(Report(person, rule, frequency, confidence, volunteered))
    for start in range(0, len(reports), BATCH):
        batch = reports[start : start + BATCH]
        mining_demo.store(study, batch, {report.person: report.person + 1 for report in batch})


@mock.patch.object(dispatch, "send", _no_task)
def probe(*slugs: str) -> dict[str, Any]:
    """One answer at a time, in this process and in turn, so that all meet the same noise."""
    people = {slug: _Prober(Study.objects.get(slug=slug)) for slug in slugs}
    for _ in range(PROBE_ANSWERS):
        for person in people.values():
            person.answer()
    return {
        slug: {"queries": statistics.mode(each.queries), "seconds": statistics.median(each.times)}
        for slug, each in people.items()
    }


class _Prober:
    def __init__(self, study: Study) -> None:
        self.link = study.links.get(purpose=Link.Purpose.OPEN).get_absolute_url()
        self.rng, self.page = random.Random(study.seed), ""
        self.queries: list[int] = []
        self.times: list[float] = []

    def answer(self) -> None:
        if "data-question" not in self.page:
            self.client = Client(SERVER_NAME="localhost")
            self.address = self.client.post(self.link)["Location"]
            self.page = self.client.get(self.address).text
        form = dict(HIDDEN.findall(self.page)) | world.answer(self.page, self.rng)
        with CaptureQueriesContext(connection) as queries:
            began = time.perf_counter()
            self.page = self.client.post(self.address, form, headers={"HX-Request": "true"}).text
            self.times.append(time.perf_counter() - began)
        self.queries.append(len(queries))
