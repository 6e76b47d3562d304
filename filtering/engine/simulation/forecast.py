"""How many more votes a running study needs, from what its items have taken so far.

Items queue in a random order, so those that are finished stand for the rest. An item's cost is
treated as a lifetime: after each vote it has some chance to finish, and an item under way is known
to cost more than it has had. This works for any strategy.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from crowdsite.engine.arrays import Bools, Floats, Ints
from crowdsite.engine.seeds import generator
from filtering.engine.design import Design, Sureness
from filtering.engine.findings import Findings, State
from filtering.engine.simulation.rehearsal import Assumptions, mock_study
from filtering.engine.simulation.runs import run_planted

NEXT = 100
"""The votes whose worth is forecast."""
DRAWS, RANGE = 400, (0.05, 0.95)
"""Enough draws to put twenty beyond each end of the range."""
TYPICAL_ITEMS, TYPICAL_VOTES = 100, 1000
"""A simulated study of at most this size says what an item costs before any has finished."""
TYPICAL_WEIGHT = 1
"""How many items it counts for."""
DRIFT = {"bayes": 0.17, "lottery": 0.1, "random": 0.1}
"""The standard deviation of the log of the remaining cost, for changes in crowd and model."""
LEARNING = {"bayes": 0.17}
"""A strategy that learns gets cheaper: by this share, times the share of items still to do."""
FIRM = 40
"""With this many items finished, the total is worth showing as one number."""
NEGLIGIBLE = 0.5
"""Votes are no longer worth it when fewer leans than this are expected to be wrong."""


@dataclass(frozen=True, slots=True)
class Forecast:
    spent: int
    remaining: int
    low: int
    high: int
    """The remaining votes lie between these about nine times in ten."""
    firm: bool
    """Whether enough items are finished to show more than the range."""
    pending: int
    next_finished: int
    """How many of the pending items the next `NEXT` votes would finish."""
    worthwhile: bool
    """False once the remaining votes are unlikely to change any item's lean."""

    @property
    def total(self) -> int:
        return self.spent + self.remaining


class ItemProgress(NamedTuple):
    """Where the items stand, on the votes so far. See `ItemStatus`."""

    votes: Ints
    pending: Bools
    passes: Bools
    probability: Floats

    @classmethod
    def of(cls, findings: Findings) -> "ItemProgress":
        statuses = findings.items
        return cls(
            np.array([sum(each.votes) for each in statuses], np.int64),
            np.array([each.state is State.PENDING for each in statuses], bool),
            np.array([each.passes for each in statuses], bool),
            np.array([each.probability for each in statuses], float),
        )


def forecast(design: Design, items: ItemProgress) -> Forecast:
    spent, rows = int(items.votes.sum()), design.open_items()
    costs, waiting, passes, probability = ItemProgress._make(column[rows] for column in items)
    pending = int(waiting.sum())
    if not pending:
        return Forecast(spent, 0, 0, 0, True, 0, 0, worthwhile=False)

    draws = _remaining(design, costs[~waiting], costs[waiting])
    low, remaining, high = np.quantile(draws, (RANGE[0], 0.5, RANGE[1])).round().astype(int)
    wrong_leans = np.where(passes, 1 - probability, probability)[waiting].sum()
    return Forecast(
        spent=spent,
        remaining=int(remaining),
        low=int(low),
        high=int(high),
        firm=bool(len(rows) - pending >= FIRM or low == high),
        pending=pending,
        next_finished=round(pending * min(1, NEXT / int(remaining))),
        worthwhile=bool(wrong_leans >= NEGLIGIBLE or (costs[waiting] == 0).any()),
    )


def _remaining(design: Design, finished: Ints, under_way: Ints) -> Floats:
    """Draws of the votes that the pending items still need."""
    typical = _typical_costs(
        design.strategy, design.criteria, design.sureness, design.rejection_is_worse, design.team
    )
    size = max(finished.max(initial=0), under_way.max() + 1, typical.max()) + 1
    weights = np.bincount(finished, minlength=size).astype(float)
    weights += np.bincount(typical, minlength=size) * TYPICAL_WEIGHT / len(typical)
    had = np.bincount(under_way, minlength=size)
    # By the number of votes: how many items ended with it, and how many went on past it.
    went_on = np.cumsum((weights + had)[::-1])[::-1] - weights
    rng = generator(design.seed, "forecast")
    ended = rng.gamma(weights, size=(DRAWS, size))
    goes_on = rng.gamma(went_on, size=(DRAWS, size))
    goes_on /= np.maximum(ended + goes_on, np.finfo(float).tiny)

    # The mean and mean square of an item's further votes, from the longest lived downwards.
    mean, square = np.zeros(DRAWS), np.zeros(DRAWS)
    total, variance = np.zeros(DRAWS), np.zeros(DRAWS)
    for votes in reversed(range(size - 1)):
        chance = goes_on[:, votes + 1]
        mean, square = 1 + chance * mean, 1 + chance * (2 * mean + square)
        total += had[votes] * mean
        variance += had[votes] * (square - mean**2)
    spread = np.sqrt(np.maximum(variance, 0) / total**2 + DRIFT.get(design.strategy, 0) ** 2)
    to_do = len(under_way) / (len(under_way) + len(finished))
    total *= 1 - LEARNING.get(design.strategy, 0) * to_do
    draws: Floats = np.maximum(total * np.exp(spread * rng.normal(size=DRAWS)), len(under_way))
    return draws


@lru_cache(maxsize=64)
def _typical_costs(
    strategy: str, criteria: int, sureness: Sureness, rejection_is_worse: bool, team: int | None
) -> Ints:
    design = Design(strategy, 0, criteria, 0, sureness, rejection_is_worse, team=team)
    trial, crowd = mock_study(design, Assumptions(), TYPICAL_ITEMS, run=0)
    statuses = run_planted(trial, crowd, budget=TYPICAL_VOTES).findings.items
    costs = [sum(each.votes) for each in statuses if each.state is not State.PENDING]
    return np.array(costs or [TYPICAL_VOTES])
