"""The strategy `bayes`: ask about an item for as long as a vote is worth more than it costs."""

from array import array
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from math import prod
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from crowdsite.engine.arrays import Floats, Ints
from filtering.engine.bayes.contradictions import Agreement, agreements
from filtering.engine.bayes.model import PASSING, RATES, Model, VoteColumns, fit, starting_rates
from filtering.engine.bayes.planning import (
    HORIZON,
    REJECTION_LOSS,
    STOPPING_RULES,
    Plan,
    Planner,
    price_of,
)
from filtering.engine.board import MAX_VOTES, Board, Standing, Want
from filtering.engine.design import Design
from filtering.engine.findings import Findings, ItemStatus, State, VoterSummary
from filtering.engine.votes import Vote

PLAN_DISCOUNT = 0.4
"""An item's plan is charged this share of its price. It takes the criteria one after another, and
so overstates the cost of the real course, which turns to whichever is then weakest."""
PRIOR_SHRINKAGE = 0.15
"""The share of a pair's prior that stays at the start, whatever has been learned of its criterion.

Early rejections hide the items that would have turned round, so a learned prior is too sure.
"""

MIN_DECIDING_VOTES = 2
"""An item is rejected on no fewer no votes, and kept on no fewer yes votes for each criterion."""
NEGLIGIBLE = 0.02
"""Where one no may reject an item, it does so at once if it leaves a lower chance than this."""
MAX_CANNOT_TELL = 5
"""A pair closes when this many people cannot tell, and they outnumber those who can."""
NEAR_BEST = 0.9
"""Criteria with this share of the best one's tickets take part in an item's lottery."""
MIN_WEIGHT = 0.1
"""Every offer keeps some tickets, since it may be all that a person has left."""

REFIT_GAP = 5
REFIT_ITEMS = 100
"""The model is fitted again when the log has grown by a share, by five votes, and by a vote for
every hundred items, since each fit may change every item's status."""
CHUNK = 128
"""Items or votes handled at once. Arrays of this size stay in the CPU's cache."""


class Priors(NamedTuple):
    """What is expected of a pair before its votes. Pairs that are alike share a row."""

    rates: Floats
    """By row, the distribution of the rate of yes votes."""
    criteria: Ints
    """By row."""
    rows: Ints
    """By item and criterion."""
    overall: Floats
    """By criterion, the distribution over all of its pairs."""


class Calibration(NamedTuple):
    """What the crowd's verdicts are taken to say of the truth."""

    truths: Floats
    """By criterion and by a pair's rate of yes votes, the chance that it truly passes."""
    blank_plans: list[Plan]
    """By the row of its prior, for a pair with no votes."""


class Bayes(Board):
    """Votes are only noted as they come, and weighed when something is asked.

    The model in force is fitted afresh to the log up to the last of some fixed positions. A rebuild
    therefore needs one fit, and arrives at the same state as a filter that followed every vote.
    """

    refit_growth = 0.2

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self._odds = STOPPING_RULES[design.sureness].odds
        self._columns = (array("q"), array("q"), array("q"))
        self._people: dict[int, int] = {}
        self._first_votes: list[int] = []
        self._votes_on_known: list[tuple[int, Vote]] = []
        self._most = MAX_VOTES if design.team is None else min(design.team, MAX_VOTES)
        self._limits = [self._most] * len(self._votes)
        for pair in design.voters:
            self._limits[design.index(pair)] = design.limit(pair, MAX_VOTES)
        # How many more votes each pair can get.
        self._left = self._limits.copy()
        self._fitted_at, self._due_at, self._next_due = -1, 0, self._after(0)
        self._weighed = 0
        self._overweighed: set[int] = set()
        """The pairs whose evidence still holds a vote that was taken back."""

    def take_back(self, vote: Vote) -> None:
        """Of the last vote. It costs a fit only if the fit in force had seen that vote."""
        self._limit(index := self._count(vote, -1))
        for column in self._columns:
            column.pop()
        position = len(self._columns[0])
        if vote.pair in self._design.known:
            self._votes_on_known.pop()
        if self._first_votes[-1] == position:
            self._first_votes.pop()
            self._people.popitem()
        if position < self._weighed:
            self._weighed = position
            self._overweighed.add(index)
        if position < self._fitted_at:
            self._fitted_at = -1
        if position < self._due_at:
            self._due_at, self._next_due = 0, self._after(0)
            while self._next_due <= position:
                self._due_at, self._next_due = self._next_due, self._after(self._next_due)

    def take_back_void(self, item: int) -> None:
        """As `take_back`, where the log's last vote did not count."""

    def settle(self, design: Design, items: Collection[int]) -> None:
        """Follow a design that differs only in what researchers say of these items.

        None of them has a known answer. The fit stays as it is.
        """
        self._design = design
        self._stale.update(items)
        for item in items:
            self._standings.pop(item, None)
            self._offers.pop(item, None)

    def study_weights(self) -> Sequence[float]:
        """Each criterion's tickets on an item that has no votes yet."""
        self._refresh()
        return self._tickets

    def findings(self) -> Findings:
        self._refresh()
        findings = self._findings((1 - self._pass_rates).tolist(), self.study_weights())
        *fitted, newcomer = self._model.accuracies().tolist()
        voters = [
            VoterSummary(person, *(fitted[number] if number < len(fitted) else newcomer))
            for person, number in self._people.items()
        ]
        return replace(findings, voters=voters)

    def _after(self, position: int) -> int:
        gaps = (REFIT_GAP, int(position * self.refit_growth), self._design.items // REFIT_ITEMS)
        return position + max(gaps)

    def _take(self, vote: Vote, index: int) -> None:
        pairs, people, values = self._columns
        if vote.pair in self._design.known:
            self._votes_on_known.append((len(pairs), vote))
        if vote.person not in self._people:
            self._people[vote.person] = len(self._people)
            self._first_votes.append(len(pairs))
        pairs.append(index)
        people.append(self._people[vote.person])
        values.append(vote.value)
        self._limit(index)
        if len(pairs) == self._next_due:
            self._due_at, self._next_due = self._next_due, self._after(self._next_due)

    def _limit(self, index: int) -> None:
        votes, sided = self._votes[index], self._yes[index] + self._no[index]
        cannot_tell = votes - sided >= MAX_CANNOT_TELL and votes - sided > sided
        self._left[index] = 0 if cannot_tell else self._limits[index] - votes

    def _log(self, start: int, stop: int) -> VoteColumns:
        return VoteColumns(*(np.array(column[start:stop], np.int64) for column in self._columns))

    def _refresh(self) -> None:
        if self._fitted_at != self._due_at:
            self._refit()
        elif self._overweighed:
            self._weigh_again(np.array(list(self._overweighed)))
        self._overweighed.clear()
        while self._weighed < len(self._columns[0]):
            log = self._log(self._weighed, self._weighed + CHUNK)
            np.add.at(self._evidence, log.pairs, self._model.weigh(log))
            self._weighed += len(log.pairs)
        super()._refresh()

    def _weigh_again(self, pairs: Ints) -> None:
        """From the fit onwards, since a subtraction would round otherwise than a rebuild."""
        model, log = self._model, self._log(self._fitted_at, self._weighed)
        fitted, later = np.isin(model.pairs, pairs), np.isin(log.pairs, pairs)
        self._evidence[pairs] = 0
        self._evidence[model.pairs[fitted]] = model.evidence[fitted]
        log = VoteColumns(log.pairs[later], log.people[later], log.values[later])
        np.add.at(self._evidence, log.pairs, model.weigh(log))

    def _refit(self) -> None:
        design = self._design
        self._fitted_at = self._weighed = self._due_at
        plain = np.tile(PASSING * 1.0, (design.criteria, 1))
        truths = plain.copy()
        self._misleading = self._misread_criteria()
        for criterion, agreement in self._misleading.items():
            truths[criterion] = np.where(PASSING, *agreement.predictive_values())
        known = {
            design.index(pair): passes
            for pair, passes in sorted(design.known.items())
            if pair.criterion not in self._misleading
        }
        model = self._model = self._fit(self._log(0, self._due_at), known)
        self._evidence = np.zeros((design.items * design.criteria, len(RATES)))
        self._evidence[model.pairs] = model.evidence
        priors = self._priors()
        self._log_priors, self._rows = np.log(priors.rates), priors.rows

        self._pass_rates = (priors.overall * truths).sum(axis=1)
        loss = REJECTION_LOSS if design.rejection_is_worse else 1
        self._planner = Planner(model.next_vote(), self._price(), loss)

        def blank_plans(rates: Floats, truths: Floats) -> list[Plan]:
            return self._planner.plans(rates, truths, np.full(len(rates), self._most))

        self._calibrated, self._at_face_value = (
            Calibration(each, blank_plans(priors.rates, each[priors.criteria]))
            for each in (truths, plain)
        )
        self._tickets = [plan.tickets for plan in blank_plans(_shrunk(priors.overall), truths)]
        self._stale.update(range(design.items))

    def _fit(self, log: VoteColumns, known: dict[int, bool]) -> Model:
        return fit(log, self._design.criteria, known)

    def _price(self) -> float:
        return price_of(self._design, self._pass_rates.prod())

    def _priors(self) -> Priors:
        """All pairs of a criterion are alike."""
        criteria, rates = np.arange(self._design.criteria), self._model.rates
        rows = np.broadcast_to(criteria, (self._design.items, len(criteria)))
        return Priors(_shrunk(rates), criteria, rows, rates)

    def _misread_criteria(self) -> dict[int, Agreement]:
        """Those that the known answers show the crowd to misread, with what they show."""
        votes = (vote for position, vote in self._votes_on_known if position < self._due_at)
        found = agreements(self._design.known, votes, self._design.criteria)
        return {criterion: each for criterion, each in enumerate(found) if each.flagged}

    def _assess(self, items: list[int]) -> Iterator[Standing]:
        standings = self._standings_by(self._calibrated, items)
        if not self._misleading:
            return standings
        # A flag may be lifted, so an item that it leaves unsettled still gets its usual votes.
        return (
            Standing(replace(wary.status, state=State.PENDING), usual.wants)
            if wary.status.state is State.REVIEW and usual.wants
            else wary
            for wary, usual in zip(
                standings, self._standings_by(self._at_face_value, items), strict=True
            )
        )

    def _standings_by(self, calibration: Calibration, items: list[int]) -> Iterator[Standing]:
        untouched: dict[tuple[int, ...], Standing] = {}
        flagged = set(self._misleading) if calibration is self._calibrated else set()
        for start in range(0, len(items), CHUNK):
            chunk = items[start : start + CHUNK]
            plans = self._plans(calibration, chunk)
            for item, rows in zip(chunk, map(tuple, self._rows[chunk].tolist()), strict=True):
                own = plans.get(item)
                if not own and rows in untouched:
                    yield untouched[rows]
                    continue
                each = [calibration.blank_plans[row] for row in rows]
                for criterion, plan in own.items() if own else ():
                    each[criterion] = plan
                yield (standing := self._standing(item, each, flagged))
                if not own:
                    untouched[rows] = standing

    def _plans(self, calibration: Calibration, items: list[int]) -> dict[int, dict[int, Plan]]:
        """By item and criterion, the plans of the pairs that have anything of their own."""
        width = self._design.criteria
        pairs = [
            index
            for item in items
            for index in range(item * width, (item + 1) * width)
            if self._votes[index] or self._limits[index] < min(self._most, HORIZON)
        ]
        plans: dict[int, dict[int, Plan]] = {}
        if pairs:
            indices = np.array(pairs)
            criteria = indices % width
            priors = self._log_priors[self._rows[indices // width, criteria]]
            beliefs = softmax(self._evidence[indices] + priors, axis=-1)
            left = np.array([self._left[index] for index in pairs])
            made = self._planner.plans(beliefs, calibration.truths[criteria], left)
            for index, plan in zip(pairs, made, strict=True):
                plans.setdefault(index // width, {})[index % width] = plan
        for item in self._known.keys() & items:
            own = plans.setdefault(item, {})
            for criterion, passes in self._known[item].items():
                own[criterion] = Plan(float(passes), passes, passes, votes=0, tickets=1 - passes)
        return plans

    def _standing(self, item: int, plans: list[Plan], flagged: set[int]) -> Standing:
        span = slice(item * len(plans), (item + 1) * len(plans))
        yes, no = self._yes[span], self._no[span]
        for criterion, known in self._known.get(item, {}).items():
            (yes if known else no)[criterion] = MIN_DECIDING_VOTES
        chances = tuple(plan.chance for plan in plans)
        probability = prod(chances)
        passes = self._planner.gain(probability, 1) > 0
        weakest = sorted(range(len(plans)), key=chances.__getitem__)
        failing = (
            c for c in weakest if chances[c] < 0.5 and no[c] >= self._deciding_noes(span.start + c)
        )
        failed = next(failing, None)

        on_one_no = failed is not None and no[failed] < MIN_DECIDING_VOTES
        is_dismissed = on_one_no and probability < NEGLIGIBLE
        first = [] if is_dismissed else self._worth_asking(plans, probability)
        weakest = [c for c in weakest if c not in flagged] if passes else weakest
        if not first and passes:
            first = [c for c in weakest if self._lacks_votes(item, c, self._yes)][:1]
        elif not first and failed is None:
            first = [c for c in weakest[:1] if self._lacks_votes(item, c, self._no)]

        # Both sides are in wrong keeps: what rejecting the item would risk, and what keeping would.
        if_rejected, if_kept = self._planner.rejection_loss * probability, 1 - probability
        backed = all(each >= MIN_DECIDING_VOTES for each in yes)
        if first:
            state = State.PENDING
        elif if_rejected >= self._odds * if_kept and backed:
            state = State.KEPT
        elif if_kept >= self._odds * if_rejected and failed is not None:
            state = State.REJECTED
        else:
            state = State.REVIEW
        status = ItemStatus(
            state=state,
            passes=passes,
            failed=failed if state is State.REJECTED else None,
            probability=probability,
            chances=chances,
            votes=tuple(self._votes[span]),
        )
        return Standing(status, self._wants(item, plans, first) if first else ())

    def _deciding_noes(self, index: int) -> int:
        """The fewest no votes on which this pair can reject its item."""
        return MIN_DECIDING_VOTES

    def _worth_asking(self, plans: list[Plan], probability: float) -> list[int]:
        """The criteria to ask next, or none if the item's plans together do not pay."""
        asked = [criterion for criterion, plan in enumerate(plans) if plan.votes]
        if not asked:
            return []
        votes, accepted, rightly_accepted = 0.0, 1.0, 1.0
        for plan in sorted(plans, key=attrgetter("tickets"), reverse=True):
            votes += accepted * plan.votes
            accepted *= plan.accepted
            rightly_accepted *= plan.rightly_accepted
        planner = self._planner
        worth = planner.gain(rightly_accepted, accepted) - PLAN_DISCOUNT * planner.price * votes
        if worth <= max(0, planner.gain(probability, 1)):
            return []
        best = max(plans[criterion].tickets for criterion in asked)
        return [criterion for criterion in asked if plans[criterion].tickets >= NEAR_BEST * best]

    def _lacks_votes(self, item: int, criterion: int, side: list[int]) -> bool:
        """Whether the pair has too few votes on this side to decide, and can still get more."""
        index = item * self._design.criteria + criterion
        is_known = criterion in self._known.get(item, ())
        return side[index] < MIN_DECIDING_VOTES and not is_known and self._left[index] > 0

    def _wants(self, item: int, plans: list[Plan], first: list[int]) -> list[Want]:
        best = max(plans[criterion].tickets for criterion in first)
        wants = []
        for criterion, plan in enumerate(plans):
            if criterion in first or plan.votes or self._lacks_votes(item, criterion, self._yes):
                # Rounded, so that a fit leaves most offers as they were.
                weight = 1.0 if plan.tickets >= best else round(plan.tickets / best, 1)
                wants.append(Want(criterion, 1, max(MIN_WEIGHT, weight), criterion not in first))
        if len(wants) == 1:
            # With no other criterion to turn to, it needs its deciding votes whatever they say.
            index = item * len(plans) + wants[0].criterion
            needed = min(
                MIN_DECIDING_VOTES - self._yes[index], self._deciding_noes(index) - self._no[index]
            )
            return [wants[0]._replace(quota=max(1, min(needed, self._left[index])))]
        return wants


def _shrunk(rates: Floats) -> Floats:
    return (1 - PRIOR_SHRINKAGE) * rates + PRIOR_SHRINKAGE * starting_rates(len(rates))
