"""`bayes`, guided by the items' words: likely items first, and a stop before all are read."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from crowdsite.engine.asking import Offer
from filtering.engine.bayes.model import Model, VoteColumns, fit
from filtering.engine.bayes.planning import price_of
from filtering.engine.bayes.strategy import MIN_DECIDING_VOTES, Bayes, Priors
from filtering.engine.bayes.text_priors import fit_text
from filtering.engine.board import ITEM_SPAN, RESERVE, SPARE
from filtering.engine.design import MAX_CRITERIA, Design
from filtering.engine.findings import Findings, ItemStatus, State, TextSummary
from filtering.engine.text.prior import SCORES
from filtering.engine.text.queue import ReadingQueue
from filtering.engine.text.reading import Reading
from filtering.engine.votes import Pair, Vote

FLOOR, CEILING = 0.003, 0.9
"""Whatever its words, a pair's prior stays between these, so that votes can always overrule it."""
UNLIKELY = 2 / 3
"""A lone no can reject only the least likely items, which hold this share of the expected finds."""
TELLING = 2
"""And only if it is this much likelier on a failing pair. That of a random voter is not."""
HEAD_START = 30
"""See `fit`. Most pairs get a single no. Without it, the fit puts that down to a crowd that leans
to no, and then takes a split vote for a yes."""
PATIENCE = 0.5
"""If the words do not count when this share of the items is read, the fit is as without them."""


class GuidedBayes(Bayes):
    """On a criterion where the words have not earned their weight, they only set the order."""

    refit_growth = 0.1
    """Twice as often as without words, since each fit improves the order."""

    def __init__(self, design: Design, reading: Reading) -> None:
        super().__init__(design)
        self._reading = reading
        self._queue = ReadingQueue(reading, design.seed, design.settled | self._known.keys())

    def void(self, item: int) -> None:
        self._queue.read(item)

    def take_back(self, vote: Vote) -> None:
        self._queue.take_back(vote.pair.item)
        super().take_back(vote)

    def take_back_void(self, item: int) -> None:
        self._queue.take_back(item)

    def settle(self, design: Design, items: Collection[int]) -> None:
        super().settle(design, items)
        self._reading = design.reading or self._reading
        self._queue.exempt(self._reading.must_read, design.settled | self._known.keys())

    def offers(self) -> Iterator[Offer[Pair]]:
        self._refresh()
        parts = ((0, self._queue.needed), (SPARE, self._queue.spare))
        for (start, queued), tier in product(parts, (False, True)):
            for level, item in queued():
                rank = start + tier * RESERVE + (level * ITEM_SPAN + item) * MAX_CRITERIA
                for criterion, quota, weight, reserve in sorted(self._standings[item].wants):
                    if reserve == tier:
                        yield Offer(Pair(item, criterion), rank + criterion, quota, weight)

    def findings(self) -> Findings:
        findings = super().findings()
        items, progress = list(findings.items), self._queue.progress()
        if progress.stop and progress.stop.passed:
            for item in np.flatnonzero(progress.waiting).tolist():
                was = items[item]
                items[item] = ItemStatus(
                    State.UNREAD, False, None, was.probability, was.chances, was.votes
                )
        scores, curves = zip(*((each.scores, each.curve) for each in self._learned), strict=True)
        priors = np.transpose([each.chances for each in self._learned])
        return replace(findings, items=items, text=TextSummary(priors, scores, curves, progress))

    def _take(self, vote: Vote, index: int) -> None:
        self._queue.read(vote.pair.item)
        super()._take(vote, index)

    def _fit(self, log: VoteColumns, known: dict[int, bool]) -> Model:
        model = fit(log, self._design.criteria, known, HEAD_START)
        self._learned = fit_text(model, self._reading, known, self._design.seed)
        self._earned = [each.curve.has_earned_weight for each in self._learned]
        self._trusted = [each.curve.is_trusted for each in self._learned]
        self._plan_reading()
        read = len(np.unique(log.pairs // self._design.criteria))
        is_hopeful = any(self._earned) or read < PATIENCE * self._design.items
        return model if is_hopeful else super()._fit(log, known)

    def _priors(self) -> Priors:
        """Each criterion has a row for each step of the score."""
        plain = super()._priors()
        rates = np.repeat(plain.rates[:, None], len(SCORES), axis=1)
        rows, overall = plain.rows * len(SCORES), plain.overall.copy()
        for criterion in np.flatnonzero(self._earned):
            learned = self._learned[criterion]
            chances = np.clip(learned.curve.chances, FLOOR, CEILING)
            rates[criterion] = np.stack([chances, 1 - chances], axis=1) @ learned.sides
            rows[:, criterion] += learned.scores.steps
            overall[criterion] = rates[criterion, learned.scores.steps].mean(axis=0)
        criteria = plain.criteria.repeat(len(SCORES))
        return Priors(rates.reshape(len(criteria), -1), criteria, rows, overall)

    def _plan_reading(self) -> None:
        """From the log as it was at the fit, so that a rebuild plans the same."""
        chances = np.array([each.chances for each in self._learned])
        priors, unread = chances.prod(axis=0), np.ones(self._design.items, bool)
        rising = np.sort(priors)
        too_likely = rising[np.searchsorted(rising.cumsum(), UNLIKELY * rising.sum())]
        self._is_unlikely: list[bool] = (priors < too_likely).tolist()
        for row, learned in zip(chances, self._learned, strict=True):
            row[learned.voted], unread[learned.voted] = learned.posteriors, False
        finds = chances.prod(axis=0)[~unread].sum()
        self._queue.plan(priors, unread, finds, may_stop=any(self._trusted))

    def _price(self) -> float:
        """Votes are cheap in a list where few pass, since a low prior could confirm itself. Once
        the words count, each item has a prior of its own, and that discount ends."""
        return price_of(self._design, 0.5) if any(self._earned) else super()._price()

    def _deciding_noes(self, index: int) -> int:
        """The words can stand in for the second, if nobody has said yes."""
        item, criterion = divmod(index, self._design.criteria)
        if self._yes[index] or not (self._trusted[criterion] and self._is_unlikely[item]):
            return MIN_DECIDING_VOTES
        if self._no[index] != 1:
            return 1
        met, failed = self._learned[criterion].sides @ np.exp(self._evidence[index])
        return 1 if failed >= TELLING * met else MIN_DECIDING_VOTES

    def _restand(self, items: list[int]) -> None:
        super()._restand(items)
        standings = [self._standings[item] for item in items]
        finished = np.array([not each.wants for each in standings])
        found = finished & [each.status.passes for each in standings]
        cleared = finished & ~found
        urgency = np.array([each.status.probability for each in standings])
        for place, item in enumerate(items):
            if item in self._design.settled:
                finished[place], found[place] = True, item in self._reading.kept
                cleared[place] = not found[place]
            elif item in self._checks:
                urgency[place] = 1
            elif cleared[place] and standings[place].status.state is State.REVIEW:
                # Its lean may be the model's alone, and a researcher may yet keep it.
                cleared[place] = self._is_voted_down(item)
        self._queue.update(np.array(items), urgency, found=found, cleared=cleared, wanted=~finished)

    def _is_voted_down(self, item: int) -> bool:
        pairs = slice(item * self._design.criteria, (item + 1) * self._design.criteria)
        sides = zip(self._no[pairs], self._yes[pairs], strict=True)
        return any(no > yes or no == yes >= MIN_DECIDING_VOTES for no, yes in sides)
