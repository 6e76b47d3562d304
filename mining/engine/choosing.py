"""Choosing one person's next question: open or closed, and which rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from crowdsite.engine.asking import Pause, Turn
from mining.engine.rules import OPEN, Rule

MAX_OFFERS = 400
"""With their quotas, room for over 1,000 simultaneous people."""
QUOTA = 3
"""The answers that one rule may gather on a grade that has not seen them."""
OPEN_RUN = 3
"""The most open questions in a row while a closed one is available."""
OPEN_BEFORE_DONE = 4
"""With nothing closed to ask, a person finishes after this many, which spares the budget."""
YOUNG = 50
"""Until a study has this many answers, everyone gets both kinds among their first questions."""


class Odds(NamedTuple):
    """What a miner tells the chooser."""

    answers: float = 0
    open_share: float = 1
    """The strategy's own chance of an open question."""


@dataclass(frozen=True, slots=True)
class OpenOrClosed:
    """Toss the paper's coin, and take the best offer that has room if it says closed."""

    open_share: float | None
    open_decay: float | None

    def __call__(self, turn: Turn[Rule]) -> Rule | Pause:
        odds = Odds(*turn.odds)
        chance = self._chance(odds)
        run = sum(1 for _ in takewhile(OPEN.__eq__, reversed(turn.recent)))
        wanted = turn.draw("open") < chance or _overdue(turn.recent, odds)
        if chance > 0 and wanted and run < OPEN_RUN:
            return OPEN
        pause = Pause.DONE
        for offer in turn.offers:
            if turn.room(offer) > 0:
                return offer.question
            pause = Pause.WAIT
        return OPEN if chance > 0 and run < OPEN_BEFORE_DONE else pause

    def _chance(self, odds: Odds) -> float:
        if self.open_decay is not None:
            return self.open_decay and self.open_decay / (self.open_decay + odds.answers)
        return odds.open_share if self.open_share is None else self.open_share


def _overdue(recent: Sequence[Rule], odds: Odds) -> bool:
    return odds.answers < YOUNG and len(recent) == OPEN_RUN and OPEN not in recent
