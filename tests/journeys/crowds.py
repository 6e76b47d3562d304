"""Simulated respondents who answer what the real pages ask."""

from contextlib import contextmanager
from itertools import count
from unittest import mock

from crowdsite.studies.results.recomputing import recompute
from crowdsite.studies.workers import dispatch
from filtering.engine.votes import Pair
from mining.engine.rules import OPEN, Rule
from tests.site import Visitor, link_of


def report_through_pages(study, design, crowd, people, address=None):
    for person, _ in zip(crowd.visitors(), range(people), strict=False):
        visitor = Visitor(address=address or link_of(study))
        while visitor.page.question:
            report = crowd.answer(person, OPEN if visitor.is_open_question else Rule(*visitor.rule))
            if report is None:
                visitor.skip()
                continue
            fields = {"frequency": design.frequencies.index(report.frequency), "confidence": ""}
            if report.confidence is not None:
                fields["confidence"] = design.confidences.index(report.confidence)
            for side, terms in zip(("condition", "outcome"), report.rule, strict=True):
                fields |= {f"{side}_{n}": term for n, term in enumerate(terms, 1)}
            visitor.answer(**fields)


@contextmanager
def recomputing_every(answers):
    """As on a busy site, where one task takes in many answers."""
    send, turns = dispatch.send, count(1)

    def sometimes(task, pk):
        if next(turns) % answers == 0:
            send(task, pk)

    with mock.patch.object(dispatch, "send", sometimes):
        yield


def vote_through_pages(study, crowd, people=1000):
    """Items' titles and criteria's texts hold their numbers. It stops when the study closes."""
    wanted = {criterion.text: criterion for criterion in study.all_criteria.filter(retired=False)}
    for person, _ in zip(crowd.visitors(), range(people), strict=False):
        visitor = Visitor(study)
        if not (visitor.page.question or visitor.page.is_waiting):
            return
        visitor.client.defaults["HTTP_HX_REQUEST"] = "true"  # One request for each vote.
        while visitor.page.question:
            title, text = visitor.pair
            pair = Pair(int(title.split()[-1]) - 1, wanted[text].number - 1)
            value = crowd.answer(person, pair).value
            visitor.answer(vote=value if wanted[text].wanted == "yes" else -value)
        recompute(study)
