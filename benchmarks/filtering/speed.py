"""How long the engine takes to rebuild a large study, and to follow it."""

import resource
import sys
from collections.abc import Iterator
from itertools import islice
from time import process_time

import numpy as np

from benchmarks.markdown import section, table
from crowdsite.analysis import fold
from crowdsite.engine.seeds import generator
from filtering.engine.design import Design
from filtering.engine.findings import Filter
from filtering.engine.strategies import filterer
from filtering.engine.votes import Pair, Vote

SIZES = (10_000, 100_000)
CRITERIA, VOTES_AN_ITEM, VOTES_A_PERSON, WRONG = 3, 5, 100, 0.15
BURST = 100
OFFERS = 2000
"""The site too reads only the head of the queue."""
MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10
"""In the units of `ru_maxrss`."""


def rebuilds() -> str:
    rows = []
    for items in SIZES:
        engine, votes = filterer(Design("bayes", items, CRITERIA)), _votes(items)
        start = process_time()
        fold(engine, islice(votes, VOTES_AN_ITEM * items))
        added = process_time()
        _ask(engine)
        fitted = process_time()
        fold(engine, islice(votes, BURST))
        _ask(engine)
        times = (added - start, fitted - added, process_time() - fitted)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // MEGABYTE
        sizes = (f"{items:,}", f"{VOTES_AN_ITEM * items:,}")
        rows.append((*sizes, *(f"{each:.2f} s" for each in times), f"{peak} MB"))
    columns = ("Taking in the log", "A fit and all verdicts", f"{BURST} more votes", "Peak memory")
    return section(
        "Speed of the engine",
        f"CPU time of `bayes` in one run, with {CRITERIA} criteria and no database. The simulated "
        "votes are scattered over all pairs, which leaves the most work. A rebuild takes in the "
        "log and makes one fit. A live study makes one each time its log has grown by a fifth.",
        table(("Items", "Votes", *columns), rows),
    )


def _votes(items: int) -> Iterator[Vote]:
    rng, count = generator(0, "speed"), VOTES_AN_ITEM * items + BURST
    pairs = rng.integers(items * CRITERIA, size=count)
    sides = (rng.random(items * CRITERIA) < 0.5)[pairs] ^ (rng.random(count) < WRONG)
    values = np.where(sides, 1, -1) * rng.integers(1, 4, count)
    people = rng.integers(count // VOTES_A_PERSON, size=count)
    for person, pair, value in zip(people.tolist(), pairs.tolist(), values.tolist(), strict=True):
        yield Vote(person, Pair(*divmod(pair, CRITERIA)), value)


def _ask(engine: Filter) -> None:
    engine.findings()
    list(islice(engine.offers(), OFFERS))
