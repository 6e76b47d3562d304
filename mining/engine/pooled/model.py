"""One joint estimate of the log mean support of every itemset held.

Three kinds of equation tie the unknowns together: each itemset lies near its expectation, a
frequency measures its condition, and a confidence measures a rule's itemset against its condition.
`links.py` says how closely the last two do, and `checking.py` how far questions stray from that.
The fit starts afresh each time, so it depends on nothing but the answers.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import wrightomega

from crowdsite.engine.arrays import Floats, Ints
from mining.engine.design import Design
from mining.engine.findings import MIN_DIRECT
from mining.engine.pooled import candidates, itemsets, links, priors
from mining.engine.pooled.candidates import Roles
from mining.engine.pooled.checking import LeftOut, room_to_stray
from mining.engine.pooled.evidence import Evidence, RuleCounts, Samples
from mining.engine.pooled.gaussian import solve, weighted_sums
from mining.engine.pooled.itemsets import best, find, look_up, totals
from mining.engine.pooled.priors import COEFFICIENTS, HUBS, LINK_SPREAD, LINKS, SHARED, SPREADS
from mining.engine.pooled.variation import (
    ALMOST_ALWAYS,
    GRID,
    MIN_LOG_CONFIDENCE,
    Gaps,
    Variation,
    dispersions,
    person_effects,
)

MIN_LOG_SUPPORT = -14.0
"""Log supports stop here, at about one in a million."""
MAX_STEP = 1.5
"""On the log scale. The equations are linearised, and hold only near the last fit."""
NEW_VARIANCE = 0.3
"""Of a log support that has not been fitted yet."""
ROUGH_DISPERSION = 0.25
"""Stands in for the fitted dispersions, which need a first fit."""
NOISE_MARGIN = 1.1
"""Answers count as a little noisier than measured, since the same people give many of them."""
ROUNDING = 0.03
"""However many people answer, a dropdown leaves about this relative error in a mean frequency."""
SPREAD_WEIGHT = 2
"""The well-measured itemsets that it takes to move a spread half-way from its start."""
GUESS_MARGIN = 1.5
"""A guess is held if its expected log support is no further than this below the threshold."""
MIN_CORE, ANSWERS_PER_CORE, MAX_CORE = 200, 40, 800
"""Of the itemsets with a full covariance, whose cost grows with the cube of their number."""
CORE_BONUS = 2
"""Added to the log support of a term, and of an asked condition: most equations lean on those."""
USUAL_STRAYS = np.array([0.05, 0.1, 0.2])
"""Before any answer, the standard deviation around its link of a single term's frequency, a
longer condition's, and a confidence."""
UNHEARD = 1e9
"""The noise of a question that nobody answered, or whose itemset the model has no room for."""
MAX_SURPRISE = 4
"""In standard deviations, so that one wild answer does not set a person's effect."""


class Equations(NamedTuple):
    """Each row says that a weighted sum of the unknowns is `residual` away from where it is."""

    sums: csr_array
    residual: Floats
    variance: Floats


class Measured(NamedTuple):
    """What each asked question's own answers say of its log mean."""

    value: Floats
    noise: Floats
    stray: Floats
    """The variance of that mean around its link."""


def linearised(
    guess: Floats, variance: Floats | float, total: Floats, exposure: Floats
) -> tuple[Floats, Floats]:
    """The log-likelihood total × x − exposure × exp(x), as a normal measurement and its noise.

    It is expanded where it balances the guess, so that far-off answers cannot throw the fit.
    """
    pulled = guess + variance * total
    excess = wrightomega(np.log(variance * exposure + 1e-300) + pulled)
    rate = np.maximum(excess / variance, 1e-9)
    return pulled - excess + total / rate - 1, 1 / rate


class Model:
    def __init__(
        self, design: Design, evidence: Evidence, roles: Roles, given: RuleCounts, rounds: int
    ) -> None:
        self.evidence = evidence
        self._answers = int(evidence.asked.people.sum() + evidence.volunteered.people.sum())
        self._threshold = float(np.log(max(design.support, np.exp(MIN_LOG_SUPPORT))))
        self._spreads = SPREADS.copy()
        self.strays = USUAL_STRAYS**2
        self._kinds = np.r_[
            itemsets.sizes(evidence.conditions) > 1, np.full(len(evidence.asked.people), 2)
        ]
        self._own_strays = self.strays[self._kinds]
        self._start(len(roles.condition) - 1)
        self._hold(np.r_[candidates.named(evidence, given), evidence.conditions])
        for size in range(2, design.max_size + 1):
            if size > 2:
                self._refine(learn=False)
            if not design.closed_world:
                self._hold(self._guesses(size, roles), guessed=True)
        if design.max_size == 2:
            self._refine(learn=False)
        for _ in range(rounds):
            self._refine(learn=True)

    def places(self, keys: Ints) -> Ints:
        """Where the log support of each held itemset is among the unknowns."""
        return COEFFICIENTS + find(self.keys, keys)

    def commonest_terms(self) -> Ints:
        """The terms' numbers, the most frequent first."""
        logs = self.values[COEFFICIENTS:][self.sizes == 1]
        return best(logs, len(logs)) + 1

    def each(self, places: Ints) -> csr_array:
        return weighted_sums(places[:, None], np.ones(len(places)), len(self.values))

    def _start(self, terms: int) -> None:
        """Place each term roughly, from its own mentions and frequencies."""
        evidence, samples = self.evidence, self.evidence.frequencies
        self.keys = np.arange(1, terms + 1)
        self._guessed = self.keys[:0]
        self._surplus = priors.mention_surplus(evidence, self.keys, 1, self.keys)
        guess = SHARED["level 1"][0] + SHARED["mentions 1"][0] * self._surplus
        total, count = (
            look_up(evidence.conditions, each, self.keys) / ROUGH_DISPERSION
            for each in (samples.total, samples.count)
        )
        measured, noise = linearised(guess, NEW_VARIANCE, total, count)
        weight = NEW_VARIANCE / (NEW_VARIANCE + noise)
        logs = np.minimum(guess + weight * (measured - guess), 0)
        self._hubs = np.minimum(best(logs, terms).argsort(), HUBS)
        self.values = np.r_[
            [mean for mean, _ in SHARED.values()], np.zeros(len(LINKS) + HUBS + 1), logs
        ]
        self.variances = np.r_[np.zeros(COEFFICIENTS), NEW_VARIANCE * (1 - weight)]

    def _hold(self, keys: Ints, *, guessed: bool = False) -> None:
        """Add these itemsets and their subsets, each at its expectation."""
        if guessed:
            self._guessed = np.r_[self._guessed, keys]
        old = self.keys
        self.keys = itemsets.distinct(np.r_[old, itemsets.all_subsets(keys)[0]])
        self.values, self.variances = (
            np.r_[each[:COEFFICIENTS], look_up(old, each[COEFFICIENTS:], self.keys, default)]
            for each, default in ((self.values, np.nan), (self.variances, NEW_VARIANCE))
        )
        self._surplus = look_up(old, self._surplus, self.keys)
        self.sizes = itemsets.sizes(self.keys)
        for size in range(2, int(self.sizes[-1]) + 1):
            level = np.flatnonzero(self.sizes == size)
            unselected = self._guessed[itemsets.sizes(self._guessed) == size]
            self._surplus[level] = priors.mention_surplus(
                self.evidence, self.keys[level], size, unselected
            )
            new = level[np.isnan(self.values[COEFFICIENTS + level])]
            self.values[COEFFICIENTS + new] = self._expect(new, size).value.clip(MIN_LOG_SUPPORT, 0)
        asked = self.evidence.asked
        self._asked = links.Rules(asked.condition, asked.outcome, self.places)
        self._conditions = links.Conditions(self.evidence.conditions, self.places)

    def _expect(self, rows: Ints, size: int) -> priors.Expectation:
        keys, surplus = self.keys[rows], self._surplus[rows]
        stated = self.evidence.stated(keys)
        return priors.expectation(keys, size, surplus, stated, self.keys, self.values, self._hubs)

    def _guesses(self, size: int, roles: Roles) -> Ints:
        """The itemsets of this size that are likeliest to be frequent, named or not."""
        count = candidates.guesses_per_size(self._answers)
        upper = (self.values + np.sqrt(self.variances) / 2)[COEFFICIENTS:]
        smaller = self.sizes == size - 1
        if size == 2:
            return candidates.likely_pairs(upper[smaller], roles, count)
        promising = np.flatnonzero(smaller & (upper > self._threshold - GUESS_MARGIN / 2))
        promising = promising[best(upper[promising], len(promising))]
        keys = candidates.extensions(self.keys, self.keys[promising], size)
        nothing = np.zeros(len(keys))
        expected = priors.expectation(
            keys, size, nothing, nothing, self.keys, self.values, self._hubs
        ).value
        chosen = best(expected, count)
        return keys[chosen[expected[chosen] > self._threshold - GUESS_MARGIN]]

    def _refine(self, *, learn: bool) -> None:
        """One Gauss–Newton step. With `learn`, also person effects, spreads and strays."""
        prior, kinds, fixed = self._prior_equations()
        answers = self._answer_equations(learn=learn)
        blocks = prior, answers
        sums = csr_array(vstack([block.sums for block in blocks], format="csr"))
        residual = np.concatenate([block.residual for block in blocks])
        variance = np.concatenate([block.variance for block in blocks])
        step, self.posterior = solve(sums, residual, variance, self._core(sums), self.variances)
        step = step.clip(-MAX_STEP, MAX_STEP)
        self.values = self.values + step
        self.values[COEFFICIENTS:] = self.values[COEFFICIENTS:].clip(MIN_LOG_SUPPORT, 0)
        self.variances = self.posterior.marginals()
        if learn:
            self._check(answers, step)
            rows = np.flatnonzero((kinds >= 0) & self.posterior.exact[: len(kinds)])
            kinds, variance, sums = kinds[rows], variance[rows], sums[rows]
            squares = (residual[rows] - sums @ step) ** 2 / variance * self._spreads[kinds] ** 2
            measured = (1 - self.posterior.variances(sums) / variance).clip(0, 1)
            learnable = 1 - fixed[rows] / variance
            squares, measured = learnable * squares, learnable * measured
            # MacKay's update: an itemset counts as far as answers, not its prior, have placed it.
            self._spreads = np.sqrt(
                (totals(kinds, squares, len(SPREADS)) + SPREAD_WEIGHT * SPREADS**2)
                / (totals(kinds, measured, len(SPREADS)) + SPREAD_WEIGHT)
            )

    def _check(self, answers: Equations, step: Floats) -> None:
        evidence, stray = self.evidence, self._own_strays
        residual, fitted = (
            answers.residual - answers.sums @ step,
            self.posterior.variances(answers.sums),
        )
        self.left_out = LeftOut.of(residual, fitted, answers.variance - stray, stray)
        people = np.r_[evidence.frequencies.count, evidence.confidences.count]
        kinds = np.where(people > 0, self._kinds, -1)
        self.strays = np.array(
            [
                self.left_out.stray(kinds == kind, usual, self.room)
                for kind, usual in enumerate(USUAL_STRAYS)
            ]
        )
        usual = self.strays[self._kinds] * self.room
        self._own_strays = self.left_out.with_conflicts(usual, people >= MIN_DIRECT)

    def _core(self, sums: csr_array) -> Ints:
        """The coefficients, and the most frequent of the itemsets that others lean on."""
        leaned_on = np.delete(sums.indices, sums.indptr[:-1]).astype(np.int64)
        wanted = itemsets.distinct(leaned_on[leaned_on >= COEFFICIENTS])
        is_term = self.sizes[wanted - COEFFICIENTS] == 1
        is_condition = find(self._conditions.at, wanted) >= 0
        priority = self.values[wanted] + CORE_BONUS * is_term + CORE_BONUS * is_condition
        size = min(MIN_CORE + self._answers // ANSWERS_PER_CORE, MAX_CORE)
        return np.concatenate([np.arange(COEFFICIENTS), wanted[best(priority, size)]])

    def _prior_equations(self) -> tuple[Equations, Ints, Floats]:
        """One for each unknown, which of the spreads it has or -1, and its variance beside that."""
        learned = np.r_[np.full(len(LINKS), LINK_SPREAD), np.zeros(HUBS + 1, np.int64)]
        means, deviations = np.r_[list(SHARED.values()), np.outer(self._spreads[learned], [0, 1])].T
        sums = [self.each(np.arange(COEFFICIENTS))]
        expected, variances, fixed = [means], [deviations**2], [np.zeros(COEFFICIENTS)]
        for size in range(1, int(self.sizes[-1]) + 1):
            level = np.flatnonzero(self.sizes == size)
            value, columns, weights, looseness, beside = self._expect(level, size)
            columns = np.column_stack([COEFFICIENTS + level, columns])
            weights = np.column_stack([np.ones(len(level)), -weights])
            sums.append(weighted_sums(columns, weights, len(self.values)))
            expected.append(value)
            variances.append(self._spreads[size] ** 2 * looseness + beside)
            fixed.append(beside)
        self.expected = np.concatenate(expected)
        residual = self.expected - self.values
        kinds = np.r_[np.full(len(SHARED), -1), learned, self.sizes]
        stacked = csr_array(vstack(sums, format="csr"))
        return Equations(stacked, residual, np.concatenate(variances)), kinds, np.concatenate(fixed)

    def _answer_equations(self, *, learn: bool) -> Equations:
        """A row for each asked condition, and then one for each asked rule."""
        evidence, asked = self.evidence, self._asked
        often, follows = (
            each.link(self.values, self.expected) for each in (self._conditions, asked)
        )
        frequency = often.value[find(evidence.conditions, evidence.asked.condition)]
        self.variation = Variation.of(evidence, often.value, frequency)
        supports = frequency + follows.value, frequency, self.values[asked.outcome_at]
        self.gaps, self.gap, self.gap_variance = Gaps.of(self.variation, evidence, supports)
        confidence = follows.value + self.gap
        self.room = room_to_stray(np.r_[often.value, confidence])
        frequencies, confidences = evidence.frequencies, evidence.confidences
        if learn:
            frequencies, confidences = self._without_person_effects(
                often.value, frequency, confidence
            )

        of_conditions, of_rules = np.split(self._own_strays, [len(often.value)])
        variance = self.variances[self._conditions.at] + of_conditions
        measured, noise = _measure(frequencies, often.value, variance, often.value)
        self.frequencies = Measured(measured, noise + ROUNDING**2, of_conditions)
        variance = self.variances[asked.whole_at] + self.variances[asked.condition_at]
        variance = np.minimum(variance, NEW_VARIANCE) + self.gap_variance + of_rules
        measured, noise = _measure(confidences, confidence, variance, frequency)
        noise[asked.whole_at < COEFFICIENTS] = UNHEARD
        self.confidences = Measured(measured, noise, of_rules)
        return Equations(
            csr_array(vstack([often.sums, follows.sums], format="csr")),
            np.r_[self.frequencies.value - often.value, measured - confidence],
            np.r_[self.frequencies.noise, noise + self.gap_variance] + self._own_strays,
        )

    def _without_person_effects(
        self, frequency: Floats, of_rules: Floats, confidence: Floats
    ) -> tuple[Samples, Samples]:
        evidence, variation = self.evidence, self.variation
        first, second = evidence.frequencies, evidence.confidences
        confidence = confidence.clip(MIN_LOG_CONFIDENCE, 0)
        relative = np.r_[
            variation.of_frequency(frequency)[first.question],
            variation.of_confidence(of_rules, confidence)[second.question],
        ]
        mean = np.exp(np.r_[frequency[first.question].clip(GRID[0]), confidence[second.question]])
        deviation = mean * np.sqrt(relative)
        surprise = (np.r_[first.values, second.values] - mean) / deviation
        surprise = surprise.clip(-MAX_SURPRISE, MAX_SURPRISE)
        absent = np.r_[np.zeros(len(first.values)), 1 - variation.reach(of_rules)[second.question]]
        change = -deviation * person_effects(np.r_[first.person, second.person], surprise, absent)
        of_first, of_second = np.split(change, [len(first.values)])
        return first.shifted(of_first), second.shifted(of_second)


def _measure(
    samples: Samples, guess: Floats, variance: Floats, log_frequency: Floats
) -> tuple[Floats, Floats]:
    """What each question's answers say about its log mean, and with how much noise."""
    # Were the noise worked out from the answers' own mean, high answers would count for more.
    mean = np.exp(np.minimum(guess, 0))
    dispersion, _ = dispersions(samples, log_frequency)
    scale = NOISE_MARGIN * dispersion * (1 - np.minimum(mean, ALMOST_ALWAYS))
    return linearised(guess, variance, samples.total / scale, samples.count / scale)
