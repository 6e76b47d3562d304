"""Short ways to put votes to a filter."""

from itertools import count

from crowdsite.analysis import fold
from filtering.engine.design import Design
from filtering.engine.strategies import filterer
from filtering.engine.votes import Pair, Vote

_strangers = count(1000)


def cast(engine, item, criterion, values):
    """Each vote is from a new person."""
    for value in values:
        engine.add(Vote(next(_strangers), Pair(item, criterion), value))
    return engine


def one_item(strategy, *votes_by_criterion, **settings):
    engine = filterer(Design(strategy, 1, len(votes_by_criterion), **settings))
    for criterion, values in enumerate(votes_by_criterion):
        cast(engine, 0, criterion, values)
    return engine


def rebuilt(design, votes):
    return fold(filterer(design), votes)


def findings_after(design, votes):
    return rebuilt(design, votes).findings()


def verdict(engine, item=0):
    return engine.findings().items[item]


def quotas(engine):
    return {tuple(offer.question): offer.quota for offer in engine.offers()}
