"""Choosing one person's next question: open or closed, and which rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, takewhile
from typing import NamedTuple

from crowdsite.engine.asking import Offer, Pause, Turn
from mining.engine.design import EVERYONE
from mining.engine.rules import OPEN, Itemset, Rule

MAX_OFFERS = 400
"""With their quotas, room for over 1,000 simultaneous people."""
QUOTA = 3
"""The answers that one rule may gather on a grade that has not seen them."""
MAX_OPEN_RUN = 3
"""The most open questions in a row while a closed one is available."""
OPEN_BEFORE_DONE = 4
"""With nothing closed to ask, a person finishes after this many, which spares the budget."""
EARLY_ANSWERS = 50
"""Until a study has this many answers, everyone gets both kinds among their first questions."""
OWED_RANKS, COMPARING_RANKS = range(-(2**20), -1000), range(-1000, 0)
"""Before a strategy's own offers come the hypotheses, and then the rules that may differ."""
COMPARING_SHARE = 0.4
"""Of the closed questions, the share that goes to the latter."""


class StudyWeights(NamedTuple):
    """What a miner tells the chooser."""

    answers: float = 0
    open_share: float = 1
    """The strategy's own chance of an open question."""
    repeat_share: float = 0
    """The least share of a person's closed questions that should repeat a condition of theirs."""


@dataclass(frozen=True, slots=True)
class OpenOrClosed:
    """Toss the paper's coin, and take the best offer that has room if it says closed.

    Hypotheses come before the coin, in an order of each person's own. No choice looks at the
    person's group, so within a rule the groups are always samples of the same kind.
    """

    open_share: float | None
    open_decay: float | None

    def __call__(self, turn: Turn[Rule]) -> Rule | Pause:
        owed, comparing, own = _tiers(turn.offers)
        to_all = [offer.question for offer in owed if offer.quota == EVERYONE]
        if due := to_all or [offer.question for offer in owed if turn.room(offer) > 0]:
            return due[int(turn.draw("owed") * len(due))]
        compares = comparing and turn.draw("compare") < COMPARING_SHARE
        in_order = chain(comparing, own, owed) if compares else chain(own, comparing, owed)
        return self._open_or_closed(replace(turn, offers=in_order), may_repeat=not compares)

    def _open_or_closed(self, turn: Turn[Rule], *, may_repeat: bool) -> Rule | Pause:
        weights = StudyWeights(*turn.study_weights)
        chance = self._chance(weights) if turn.may_skip else 0  # Nobody has to invent a habit.
        run = sum(1 for _ in takewhile(OPEN.__eq__, reversed(turn.recent)))
        wanted = turn.draw("open") < chance or _overdue(turn.recent, weights)
        if chance > 0 and wanted and run < MAX_OPEN_RUN:
            return OPEN
        choice = _best_closed(turn, _to_repeat(turn.recent, weights.repeat_share * may_repeat))
        if isinstance(choice, Pause) and chance > 0 and run < OPEN_BEFORE_DONE:
            return OPEN
        return choice

    def _chance(self, weights: StudyWeights) -> float:
        if self.open_decay is not None:
            return self.open_decay and self.open_decay / (self.open_decay + weights.answers)
        return weights.open_share if self.open_share is None else self.open_share


def _tiers(
    offers: Iterator[Offer[Rule]],
) -> tuple[list[Offer[Rule]], list[Offer[Rule]], Iterator[Offer[Rule]]]:
    """The strategy's own are many, and stay unread."""
    owed, comparing = list[Offer[Rule]](), list[Offer[Rule]]()
    for offer in offers:
        if offer.rank >= 0:
            return owed, comparing, chain([offer], offers)
        (owed if offer.rank in OWED_RANKS else comparing).append(offer)
    return owed, comparing, offers


def _to_repeat(recent: Sequence[Rule], share: float) -> set[Itemset]:
    """The person's conditions, if it is time to ask one of them again."""
    conditions = [question.condition for question in recent if question.condition]
    distinct = set(conditions)
    return distinct if len(conditions) - len(distinct) < int(share * len(conditions)) else set()


def _best_closed(turn: Turn[Rule], preferred: set[Itemset]) -> Rule | Pause:
    """The first offer with room and a preferred condition, or else the first with room."""
    choice: Rule | Pause = Pause.DONE
    for offer in turn.offers:
        if turn.room(offer) <= 0:
            choice = Pause.WAIT if choice is Pause.DONE else choice
        elif not preferred or offer.question.condition in preferred:
            return offer.question
        elif isinstance(choice, Pause):
            choice = offer.question
    return choice


def _overdue(recent: Sequence[Rule], weights: StudyWeights) -> bool:
    return weights.answers < EARLY_ANSWERS and len(recent) == MAX_OPEN_RUN and OPEN not in recent
