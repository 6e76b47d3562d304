"""`bayes`, guided by the items' words: likely items first, and a stop before all are read."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from crowdsite.engine.arrays import Bools, Floats, Ints
from crowdsite.engine.asking import Offer
from filtering.engine.bayes.model import PASSING, starting_rates
from filtering.engine.bayes.strategy import MIN_DECIDING_VOTES, PRIOR_SHRINKAGE, Bayes, Priors
from filtering.engine.board import ITEM_SPAN, RESERVE
from filtering.engine.design import MAX_CRITERIA, Design
from filtering.engine.findings import Findings, ItemStatus, State, TextSummary
from filtering.engine.text.prior import LIMIT, SCORES, Evidence, learn
from filtering.engine.text.queue import ReadingQueue
from filtering.engine.text.reading import Reading
from filtering.engine.votes import Pair, Vote

FLOOR, CEILING = 0.003, 0.9
"""Whatever its words, a pair's prior stays between these, so that votes can always overrule it."""
TELLING = 2
"""A lone no rejects only if it is this much likelier on a failing pair. A random voter's is not."""


class GuidedBayes(Bayes):
    """On a criterion where the words have not earned their weight, they only set the order."""

    refit_growth = 0.1

    def __init__(self, design: Design, reading: Reading) -> None:
        super().__init__(design)
        self._reading, self._queue = reading, ReadingQueue(reading, design.seed)
        self._has_votes = np.zeros(design.items, bool)
        for item in set(range(design.items)).difference(design.open_items()) | self._known.keys():
            self._queue.exempt(item)

    def void(self, item: int) -> None:
        self._queue.exempt(item)

    def offers(self) -> Iterator[Offer[Pair]]:
        self._refresh()
        for tier in (False, True):
            for level, item in self._queue:
                rank = tier * RESERVE + (level * ITEM_SPAN + item) * MAX_CRITERIA
                for criterion, quota, weight, reserve in sorted(self._standings[item].wants):
                    if reserve == tier:
                        yield Offer(Pair(item, criterion), rank + criterion, quota, weight)

    def findings(self) -> Findings:
        findings = super().findings()
        items, progress = list(findings.items), self._queue.progress()
        if progress.stop and progress.stop.passed:
            for item in np.flatnonzero(progress.unread).tolist():
                was = items[item]
                items[item] = ItemStatus(
                    State.UNREAD, False, None, was.probability, was.chances, was.votes
                )
        return replace(findings, items=items, text=TextSummary(self._learned, progress))

    def _take(self, vote: Vote, index: int) -> None:
        self._queue.read(vote.pair.item, len(self._columns[0]))
        self._has_votes[vote.pair.item] = True
        super()._take(vote, index)

    def _priors(self, known: dict[int, bool]) -> Priors:
        """Each criterion has a row for each step of the score."""
        design, model, plain = self._design, self._model, super()._priors(known)
        # A pair's rates if it meets its criterion, and if not. The words only say which is likelier.
        met, failed = self._sides = [
            (1 - PRIOR_SHRINKAGE) * _within(model.rates, side)
            + PRIOR_SHRINKAGE * _within(starting_rates(design.criteria), side)
            for side in (PASSING, ~PASSING)
        ]
        evidence = list(self._evidence_by_criterion(known))
        self._learned = learn(self._reading.corpus, self._reading.questions, evidence, design.seed)
        self._earned = [each.has_earned_weight for each in self._learned]

        rates = np.repeat(plain.rates[:, None], len(SCORES), axis=1)
        rows, overall = plain.rows * len(SCORES), plain.overall.copy()
        for criterion in np.flatnonzero(self._earned):
            learned = self._learned[criterion]
            curve = np.clip(learned.curve, FLOOR, CEILING)[:, None]
            rates[criterion] = curve * met[criterion] + (1 - curve) * failed[criterion]
            rows[:, criterion] += learned.steps
            overall[criterion] = rates[criterion, learned.steps].mean(axis=0)
        self._plan_reading(evidence)
        criteria = plain.criteria.repeat(len(SCORES))
        return Priors(rates.reshape(len(criteria), -1), criteria, rows, overall)

    def _evidence_by_criterion(self, known: dict[int, bool]) -> Iterator[Evidence]:
        model, width = self._model, self._design.criteria
        log_ratios = self._log_ratios(model.pairs, model.evidence)
        signs = np.where(list(known.values()), 1, -1)
        log_ratios[np.searchsorted(model.pairs, list(known))] = LIMIT * signs
        for criterion, rates in enumerate(model.rates):
            own = model.pairs % width == criterion
            chances = expit(log_ratios[own] + logit(rates @ PASSING))
            yield Evidence(model.pairs[own] // width, log_ratios[own], chances)

    def _log_ratios(self, pairs: Ints, evidence: Floats) -> Floats:
        likelihood = np.exp(evidence - evidence.max(axis=-1, keepdims=True))
        criteria = pairs % self._design.criteria
        met, failed = ((likelihood * each[criteria]).sum(axis=-1) for each in self._sides)
        return np.asarray(np.log(np.maximum(met, 1e-300) / np.maximum(failed, 1e-300)))

    def _plan_reading(self, evidence: list[Evidence]) -> None:
        """From the log as it was at the fit, so that a rebuild plans the same."""
        priors = np.array([each.chances for each in self._learned])
        self._promise = priors.prod(axis=0)
        unread = np.ones(self._design.items, bool)
        for chances, said in zip(priors, evidence, strict=True):
            chances[said.items] = expit(logit(chances[said.items]) + said.log_ratios)
            unread[said.items] = False
        finds = priors.prod(axis=0)[~unread].sum()
        self._queue.plan(self._promise[unread], finds, may_stop=any(self._earned))

    def _deciding_noes(self, index: int) -> int:
        """One, where the words speak for themselves and nobody has said yes."""
        if self._yes[index] or not self._earned[index % self._design.criteria]:
            return MIN_DECIDING_VOTES
        if self._no[index] != 1:
            return 1
        likelihood = np.exp(self._evidence[index] - self._evidence[index].max())
        met, failed = (each[index % self._design.criteria] @ likelihood for each in self._sides)
        return 1 if failed >= TELLING * met else MIN_DECIDING_VOTES

    def _restand(self, items: list[int]) -> None:
        super()._restand(items)
        standings, rows = [self._standings[item] for item in items], np.array(items)
        settled = np.array([item in self._design.settled for item in items])
        states = [each.status.state for each in standings]
        # Until the words count, an item that has been begun is finished first, as without them.
        begun = [each.status.probability for each in standings] if any(self._earned) else 1
        chances = np.where(self._has_votes[rows], begun, self._promise[rows])
        chances[[item in self._checks for item in items]] = 1
        self._queue.update(
            rows,
            chances,
            found=np.array([state is State.KEPT for state in states]) & ~settled,
            cleared=np.array([state is State.REJECTED for state in states]) & ~settled,
            wanted=np.array([bool(each.wants) for each in standings]) & ~settled,
        )


def _within(rates: Floats, side: Bools) -> Floats:
    return np.asarray(rates * side / (rates * side).sum(axis=-1, keepdims=True))
