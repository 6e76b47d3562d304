"""Whether more votes on a pair are worth their price: optimal stopping by backward induction."""

from typing import NamedTuple

import numpy as np

from crowdsite.engine.arrays import Floats, Ints

HORIZON = 10
"""How many votes ahead a plan looks. It is made again after each vote."""

# The nodes of the tree of next votes, level by level: so many more votes, so many of them yes.
_MORE, _YES = np.tril_indices(HORIZON + 1)
_LEVELS = [
    slice(more * (more + 1) // 2, (more + 1) * (more + 2) // 2) for more in range(HORIZON + 1)
]


class Plan(NamedTuple):
    """What to expect of a pair if it is asked for just as long as that pays."""

    chance: float
    """That it meets its criterion, on the votes so far."""
    accepted: float
    """The probability that it ends up taken to meet it."""
    rightly_accepted: float
    votes: float
    """The expected number of further votes: 0 if the next one does not pay."""
    tickets: float
    """The chance of a no, for each vote that it takes to find out."""


class Planner:
    """Counts in wrong keeps: a vote costs `price` of them, and a wrong rejection `stake`."""

    def __init__(self, says_yes: Floats, price: float, stake: float) -> None:
        self.price, self.stake = price, stake
        yes = says_yes[:, None]
        self._paths = (yes**_YES * (1 - yes) ** (_MORE - _YES))[:, :, None]

    def gain(self, rightly_accepted: float, accepted: float) -> float:
        """What accepting earns over rejecting."""
        return (1 + self.stake) * rightly_accepted - accepted

    def plans(self, beliefs: Floats, truths: Floats, left: Ints) -> list[Plan]:
        """A plan for each pair, from its distribution over the rates, the chance that it meets its
        criterion at each rate, and the number of votes that it can still get.

        Every quantity at a node is multiplied by the probability of one path to that node.
        """
        reach, right = self._at_nodes(beliefs), self._at_nodes(beliefs * truths)
        gain = (1 + self.stake) * right - reach
        nothing = np.zeros_like(reach)
        # Along the first axis: the gain net of prices, and then the plan's three middle fields.
        stopping = np.stack([gain, reach, right, nothing]) * (gain > 0)
        one_vote = np.stack([-self.price * reach, nothing, nothing, reach])
        to_beat = np.where(_MORE[:, None] < left, stopping[0], np.inf)

        best = stopping[:, _LEVELS[-1]]
        for nodes in reversed(_LEVELS[:-1]):
            going_on = best[:, :-1] + best[:, 1:] + one_vote[:, nodes]
            best = np.where(going_on[0] > to_beat[nodes], going_on, stopping[:, nodes])
        chances = np.minimum(right[0], 1)
        tickets = (1 - chances) / np.maximum(best[3, 0], 1)
        return list(map(Plan, chances.tolist(), *best[1:, 0].tolist(), tickets.tolist()))

    def _at_nodes(self, weights: Floats) -> Floats:
        # Not a matrix product, whose rounding would depend on how many pairs are planned at once.
        total: Floats = (self._paths * weights.T[:, None, :]).sum(axis=0)
        return total
