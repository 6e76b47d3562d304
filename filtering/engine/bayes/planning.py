"""Whether more votes on a pair are worth their price: optimal stopping by backward induction."""

from typing import NamedTuple

import numpy as np

from crowdsite.engine.arrays import Floats, Ints
from filtering.engine.bayes.model import FEW_CRITERIA
from filtering.engine.design import Design, Sureness


class StoppingRule(NamedTuple):
    price: float
    """The errors that one vote must be expected to prevent, with one criterion that half meet."""
    odds: float
    """An item that stops with lower odds of being decided rightly goes to review."""


STOPPING_RULES = {
    Sureness.QUICK: StoppingRule(price=0.06, odds=2),
    Sureness.STANDARD: StoppingRule(price=0.022, odds=4),
    Sureness.CAREFUL: StoppingRule(price=0.006, odds=9),
}
REJECTION_LOSS = 3
"""How many wrong keeps a wrong rejection counts for, where the researcher says that it is worse."""
RARITY_POWER = 1.5
"""Where few items pass, each matters more, and votes get cheaper by this power of their share.

A power of 1 would be the exchange rate of F1. The rest guards against a low estimate of the share
that confirms itself by early rejections.
"""
RARITY_WEIGHT = 20
"""A short list says little about that share, so this many items are added, of which half pass."""
RAREST = 0.05
"""Below this share votes get no cheaper, or a list where nothing passes would cost the most."""
CRITERIA_POWER = 0.25
"""Where most items pass, each bears the risk of every criterion, so the price has a ceiling that
falls by this power of their number, and beyond a few of them in inverse proportion."""
HORIZON = 10
"""How many votes ahead a plan looks. It is made again after each vote."""

# The nodes of the tree of next votes, level by level: so many more votes, so many of them yes.
_MORE, _YES = np.tril_indices(HORIZON + 1)
_LEVELS = [
    slice(more * (more + 1) // 2, (more + 1) * (more + 2) // 2) for more in range(HORIZON + 1)
]


def price_of(design: Design, pass_rate: float) -> float:
    """Of one vote, in wrong keeps, where the model expects this share of the items to pass."""
    share = (design.items * pass_rate + RARITY_WEIGHT / 2) / (design.items + RARITY_WEIGHT)
    few = min(design.criteria, FEW_CRITERIA)
    ceiling = few**-CRITERIA_POWER * (few / design.criteria) if few else 1
    factor: float = min(ceiling, (2 * max(RAREST, share)) ** RARITY_POWER)
    return STOPPING_RULES[design.sureness].price * factor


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
    """The price of a vote and the loss from a wrong rejection are counted in wrong keeps."""

    def __init__(self, says_yes: Floats, price: float, rejection_loss: float) -> None:
        self.price, self.rejection_loss = price, rejection_loss
        yes = says_yes[:, None]
        self._paths = (yes**_YES * (1 - yes) ** (_MORE - _YES))[:, :, None]

    def gain(self, rightly_accepted: float, accepted: float) -> float:
        """What accepting earns over rejecting."""
        return (1 + self.rejection_loss) * rightly_accepted - accepted

    def plans(self, beliefs: Floats, truths: Floats, left: Ints) -> list[Plan]:
        """A plan for each pair, from its distribution over the rates, the chance that it meets its
        criterion at each rate, and the number of votes that it can still get.

        Every quantity at a node is multiplied by the probability of one path to that node.
        """
        reach, right = self._at_nodes(beliefs), self._at_nodes(beliefs * truths)
        gain = (1 + self.rejection_loss) * right - reach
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
        return np.asarray((self._paths * weights.T[:, None, :]).sum(axis=0))
