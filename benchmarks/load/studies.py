"""Studies of a given size, with simulated answers. `Site.call` runs these beside a site."""

import os
import random
import statistics
import time
from collections.abc import Sequence
from pathlib import Path
from unittest import mock

from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks.load import world
from benchmarks.load.crowd import HIDDEN
from benchmarks.load.processes import peak_megabytes
from benchmarks.load.speed import Costs
from crowdsite.engine.seeds import generator
from crowdsite.studies import kinds
from crowdsite.studies.accounts import teams
from crowdsite.studies.design import lifecycle, studyfile
from crowdsite.studies.log.ledger import rebuild_after
from crowdsite.studies.models import Link, Study
from crowdsite.studies.results import recomputing
from crowdsite.studies.workers import dispatch, jobs
from filtering import inputs as filtering_log
from filtering.asking import reviewing
from filtering.engine.strategies import filterer
from filtering.engine.team.tally import Choice, Stage
from filtering.engine.votes import Pair
from filtering.models import ItemTerms, items_of
from filtering.simulation import demo as filtering_demo
from mining import inputs as mining_log
from mining.engine.rules import Rule, RuleAnswer
from mining.simulation import demo as mining_demo

BATCH = 5000
PROBE_SITTINGS = 5
OPEN_SHARE = 0.1


def _no_task(task: str, pk: int) -> None:
    """Outside a web process, tasks would run in line."""


@mock.patch.object(dispatch, "send", _no_task)
def fill(kind: str, times: float, slug: str) -> str:
    """Make a study of `times` the usual size, and give its link."""
    study = studyfile.create({**world.design(kind, times), "slug": slug})
    lifecycle.move(study, Study.State.OPEN, by="")
    Study.objects.filter(pk=study.pk).update(simulated=True)
    study = Study.objects.get(pk=study.pk)
    user = User.objects.first() or User.objects.create_user(world.USER, password=world.PASSWORD)
    teams.add_owner(study, user)
    answers = int(world.USUAL[kind].answers * times)
    (fill_mining if kind == "mining" else _fill_filtering)(study, answers)
    if texts := kinds.of(study).texts:
        while not texts.prepare(study):
            jobs.run(study.jobs.latest("pk").pk)
    recomputing.recompute(study)
    return study.links.get(purpose=Link.Purpose.OPEN).get_absolute_url()


@mock.patch.object(dispatch, "send", _no_task)
@transaction.atomic
def fill_review(times: float, slug: str) -> None:
    """One of the team is far ahead of the others, which is the slowest case for them."""
    study = studyfile.create({**world.review(times), "slug": slug})
    team = [User.objects.create_user(name, password=world.PASSWORD) for name in world.TEAM]
    for user in team:
        teams.add_owner(study, user)
    lifecycle.move(study, Study.State.OPEN, by="")
    for item in items_of(study)[: int(world.REVIEW.answers * times)]:
        choice = Choice.INCLUDE if " w40 " in item.text else Choice.EXCLUDE
        reviewing.judge(item, team[0], Stage.ABSTRACT, reviewing.Said(choice))


def _fill_filtering(study: Study, answers: int) -> None:
    """Votes on what the engine asks for, so that the study is as a real crowd would leave it."""
    engine, cast = filterer(filtering_log.study_design(study)), 0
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


def fill_mining(study: Study, answers: int, first: Sequence[list[int]] = ()) -> None:
    """Each sitting opens with the `first` rules."""
    design, rng = mining_log.study_design(study), random.Random(study.seed)
    terms, draws = len(design.terms), generator(study.seed, "rules")
    # About ten answers on each rule that is asked about, of which a fifth have three terms.
    rules = [world.habit(terms, rng) for _ in range(terms // 4)]
    rules += [draws.choice(terms, 2 + (n % 5 == 0), False).tolist() for n in range(answers // 10)]
    reports = []
    for person in range(answers // world.SITTING):
        for numbers in (*first, *rng.sample(rules, world.SITTING - len(first))):
            volunteered = rng.random() < OPEN_SHARE
            *condition, outcome = numbers = world.habit(terms, rng) if volunteered else numbers
            often, follows = world.report(numbers, rng)
            rule = Rule.of(map(world.term, condition), [world.term(outcome)])
            frequency = design.frequencies[max(often, volunteered)]
            confidence = design.confidences[follows] if frequency else None
            reports.append(RuleAnswer(person, rule, frequency, confidence, volunteered))
    for start in range(0, len(reports), BATCH):
        batch = reports[start : start + BATCH]
        mining_demo.store(study, batch, {report.person: report.person + 1 for report in batch})


def command(*arguments: str) -> tuple[float, float]:
    """Its seconds, and the megabytes of this process."""
    began = time.perf_counter()
    with Path(os.devnull).open("w") as nowhere:
        call_command(*arguments, stdout=nowhere, stderr=nowhere)
    return time.perf_counter() - began, peak_megabytes(os.getpid())


@mock.patch.object(dispatch, "send", _no_task)
def probe(slug: str) -> Costs:
    """A rebuild from the log, and then answers, one at a time, with nothing else running."""
    study = Study.objects.get(slug=slug)
    with rebuild_after(study):  # This process has none of the log in memory.
        began = time.perf_counter()
    recomputing.recompute(study)
    rebuild = time.perf_counter() - began
    link = study.links.get(purpose=Link.Purpose.OPEN).get_absolute_url()
    rng, counts, times, recomputes = random.Random(study.seed), [], [], []
    for _ in range(PROBE_SITTINGS):
        client = Client(SERVER_NAME="localhost")
        address = client.post(link)["Location"]
        page = client.get(address).text
        while "data-question" in page:
            form = dict(HIDDEN.findall(page)) | world.answer(page, rng)
            with CaptureQueriesContext(connection) as queries:
                began = time.perf_counter()
                page = client.post(address, form, headers={"HX-Request": "true"}).text
                times.append(time.perf_counter() - began)
            counts.append(len(queries))
        began = time.perf_counter()
        recomputing.recompute(study)
        recomputes.append(time.perf_counter() - began)
    return Costs(
        statistics.mode(counts), statistics.median(times), statistics.median(recomputes), rebuild
    )


@mock.patch.object(dispatch, "send", _no_task)
def read_texts(slug: str) -> tuple[float, float]:
    """As `command`: from items whose words have not been read to the text model's first order."""
    study = Study.objects.get(slug=slug)
    texts = kinds.of(study).texts
    assert texts
    with rebuild_after(study):
        ItemTerms.objects.filter(item__study=study).delete()
    began = time.perf_counter()
    while not texts.prepare(study):
        jobs.run(study.jobs.latest("pk").pk)
    recomputing.recompute(study)
    return time.perf_counter() - began, peak_megabytes(os.getpid())
