"""Choosing one person's next pair: an item from the queue, then a lottery among its criteria."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

from crowdsite.engine.asking import Offer, Pause, Turn
from filtering.engine.board import RESERVE, SPARE
from filtering.engine.paper.lottery import doubled
from filtering.engine.votes import Pair

LOOK_AHEAD = 60
"""How many offers are read in the hope of a better item, once one would do."""
VARIETY = 3
"""An item that was among a person's last few questions comes again only if no other will do."""


@dataclass(frozen=True, slots=True)
class LotteryChooser:
    """A chooser. It prefers an item that nobody holds: each vote may make the next needless."""

    by_selectivity: bool = False
    """Whether the tickets come from the study-wide weights, and not from each offer's own."""
    exits_early: bool = True
    """Whether one criterion can end an item. If so, a crowd works on one of them at a time."""

    def __call__(self, turn: Turn[Pair]) -> Pair | Pause:
        offers = self._best_item(turn)
        if isinstance(offers, Pause):
            return offers
        bounds = list(accumulate(self._tickets(offers, turn.study_weights)))
        winner = bisect_right(bounds, turn.draw("lottery") * bounds[-1], hi=len(bounds) - 1)
        return offers[winner].question

    def _tickets(self, offers: Sequence[Offer[Pair]], weights: Sequence[float]) -> list[float]:
        if not self.by_selectivity:
            return [offer.weight for offer in offers]
        # Weights can trail the offers, as when the engine has not run since a criterion was added.
        criteria = (offer.question.criterion for offer in offers)
        return doubled([weights[each] if each < len(weights) else 0.5 for each in criteria])

    def _best_item(self, turn: Turn[Pair]) -> list[Offer[Pair]] | Pause:
        held = {pair.item for pair in turn.in_flight} if self.exits_early else set()
        lately = {pair.item for pair in list(turn.recent)[-VARIETY:]}
        best: list[Offer[Pair]] = []
        least = (True, 0, True)
        read, is_needed = 0, False
        for (reserve, item), group in groupby(turn.offers, _tier_and_item):
            if best and (reserve > least[0] or read >= LOOK_AHEAD):
                break
            offers = list(group)
            if offers[0].rank < SPARE:
                is_needed = True
            elif is_needed:
                break
            read += len(offers)
            if item in held:
                offers = [] if reserve else [o for o in offers if o.question in turn.in_flight]
            if offers := [offer for offer in offers if turn.room(offer) > 0]:
                holders = turn.in_flight[offers[0].question] if item in held else 0
                drawbacks = (reserve, holders, item in lately)
                if not best or drawbacks < least:
                    best, least = offers, drawbacks
                if not any(drawbacks[1:]):
                    break
        return best or (Pause.WAIT if read else Pause.DONE)


def _tier_and_item(offer: Offer[Pair]) -> tuple[bool, int]:
    return offer.rank >= RESERVE, offer.question.item
