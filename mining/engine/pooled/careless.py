"""Telling careful people from those who pick at random, or always pick the same options.

Each person gets the log-odds of having answered with care. What counts as careful is learned from
the crowd itself, so a topic that is hard to remember does not turn everyone into a suspect.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from crowdsite.engine.arrays import Bools, Floats, Ints
from mining.engine.design import Design
from mining.engine.findings import CarelessFlag
from mining.engine.pooled import itemsets
from mining.engine.pooled.columns import Answers
from mining.engine.pooled.itemsets import groups, totals

CAREFUL_TO_RANDOM = np.log(9)
CAREFUL_TO_CONSTANT = np.log(50)
"""The odds before any answer."""
UNUSUAL_AT_MOST = 1.5
"""Less than the starting odds, so that unusual habits alone never leave a person out."""
PRIOR_REPEATS = np.array([12.0, 6.0, 2.0])
"""Imagined repeats by careful people: the same option, the next one, and one further off."""
PRIOR_CROSS_CHECKS = np.array([18.0, 2.0])
"""Imagined cross-checks of careful people: passed and failed."""
CONTRADICTION = 3
"""Memory is rough, so two answers clash only if one is this many times too large for the other."""
CONSTANT_REPEATS = 0.95
CAREFUL_REPEATS_AT_LEAST = 0.4
"""How often each gives their favourite pair of options. The second is generous."""
PRIOR_PICKS = 2.0
"""Imagined picks of each option, so that one that nobody has picked is not impossible."""
MIN_CHANCE = 0.01
"""Of either result of a random cross-check, which bounds what one check can prove."""
ROUNDS = 3
"""Each round learns what is careful from the people whom the last one took for careful."""


class _Checks(NamedTuple):
    person: Ints
    result: Ints
    """From 0, the best."""
    by_chance: Floats
    """The probability of that result from a random pick."""
    prior: Floats

    def log_odds(self, careful: Floats) -> Floats:
        seen = self.prior + totals(self.result, careful[self.person], len(self.prior))
        ratio = seen[self.result] / seen.sum() / self.by_chance
        return totals(self.person, np.log(ratio), len(careful))

    def failures(self, person: int) -> tuple[int, int]:
        """How many of their checks had the worst result, and out of how many."""
        results = self.result[self.person == person]
        return int((results == len(self.prior) - 1).sum()), len(results)


def careless_people(answers: Answers, design: Design) -> list[CarelessFlag]:
    """The people who are likelier careless than careful, judged by their closed answers."""
    answers = answers.where(~answers.volunteered)
    if not len(answers.person):
        return []
    people = int(answers.person.max()) + 1
    frequency = _options(answers.frequency, design.frequencies)
    confidence = _options(answers.confidence, design.confidences)
    met = ~np.isnan(answers.confidence)
    repeats = _repeats(answers, frequency, len(design.frequencies))
    contradictions = _contradictions(answers, design.frequencies)
    firsts, _ = groups(answers.person, answers.condition)
    picks = (
        _picks(answers.person[firsts], frequency[firsts], len(design.frequencies)),
        _picks(answers.person[met], confidence[met], len(design.confidences)),
    )
    pair = np.where(met, 1 + frequency * len(design.confidences) + confidence, 0)
    same, asked = _favourites(answers.person[firsts], pair[firsts], people)
    not_constant = CAREFUL_TO_CONSTANT + _against_constant(same, asked)

    careful = np.ones(people)
    for _ in range(ROUNDS):
        typical = np.maximum(sum(each.log_odds(careful) for each in picks), -UNUSUAL_AT_MOST)
        consistent = repeats.log_odds(careful) + contradictions.log_odds(careful)
        not_random = CAREFUL_TO_RANDOM + typical + consistent
        careful = expit(-np.logaddexp(-not_random, -not_constant))

    return [
        CarelessFlag(
            person,
            float(careful[person]),
            f"Picked the same two options for {same[person]:.0f} of {asked[person]:.0f} "
            "different conditions."
            if not_constant[person] < not_random[person]
            else _inconsistency(*repeats.failures(person), *contradictions.failures(person)),
        )
        for person in np.flatnonzero(careful < 0.5).tolist()
    ]


def _inconsistency(jumps: int, repeated: int, clashes: int, checked: int) -> str:
    found = [
        f"{failed} of {total} {what}"
        for failed, total, what in (
            (jumps, repeated, "repeated frequencies moved by two options or more"),
            (clashes, checked, "cross-checks between answers failed"),
        )
        if failed
    ]
    drift = f"{repeated} repeated frequencies matched less well than other people's"
    return f"Answers look like random picks: {', and '.join(found) or drift}."


def _options(values: Floats, scale: Sequence[float]) -> Ints:
    ordered = np.sort(scale)
    return np.searchsorted((ordered[1:] + ordered[:-1]) / 2, np.nan_to_num(values))


def _picks(person: Ints, option: Ints, options: int) -> _Checks:
    """Whether the person's options are those that the crowd favours."""
    return _Checks(person, option, np.full(len(person), 1 / options), np.full(options, PRIOR_PICKS))


def _repeats(answers: Answers, option: Ints, options: int) -> _Checks:
    """How far the person moved when asked again how often the same condition holds."""
    order = np.lexsort((answers.condition, answers.person))
    person, condition, option = answers.person[order], answers.condition[order], option[order]
    again = (np.diff(person) == 0) & (np.diff(condition) == 0)
    before = option[:-1][again]
    result = np.minimum(np.abs(option[1:][again] - before), 2)
    neighbours = 2 - (before == 0) - (before == options - 1)
    ways = np.choose(result, [1, neighbours, options - 1 - neighbours])
    return _Checks(person[1:][again], result, ways / options, PRIOR_REPEATS)


def _contradictions(answers: Answers, scale: Sequence[float]) -> _Checks:
    """Whether the person says that something is much rarer than their other answers imply."""
    support = answers.frequency * np.nan_to_num(answers.confidence)
    parts, source = itemsets.all_subsets(itemsets.union(answers.condition, answers.outcome))
    condition = answers.condition[source]
    inner = itemsets.members(parts)
    within = (
        (inner[:, :, None] == itemsets.members(condition)[:, None]).any(axis=2) | (inner == 0)
    ).all(axis=1)
    implied = np.where(within, answers.frequency[source], support[source])
    direct = parts == condition
    first, group = groups(answers.person[source], parts)
    stated, least = np.full(len(first), -1.0), np.zeros(len(first))
    np.maximum.at(stated, group[direct], implied[direct])
    np.maximum.at(least, group[~direct], implied[~direct] / CONTRADICTION)
    checked = (stated >= 0) & (least > 0)
    failed: Bools = stated[checked] < least[checked]
    too_low = np.searchsorted(np.sort(scale), least[checked]) / len(scale)
    too_low = too_low.clip(MIN_CHANCE, 1 - MIN_CHANCE)
    return _Checks(
        answers.person[source][first][checked],
        failed.astype(np.int64),
        np.where(failed, too_low, 1 - too_low),
        PRIOR_CROSS_CHECKS,
    )


def _favourites(person: Ints, pair: Ints, people: int) -> tuple[Floats, Floats]:
    """How often each person gave their commonest pair of options, and out of how many.

    "Never" is no favourite: an honest person may well meet none of the conditions.
    """
    first, group = groups(person, pair)
    same = np.zeros(people)
    np.maximum.at(same, person[first], totals(group) * (pair[first] > 0))
    return same, totals(person, None, people)


def _against_constant(same: Floats, asked: Floats) -> Floats:
    repeats, others = np.maximum(same - 1, 0), asked - same
    usual = np.median((repeats / np.maximum(asked - 1, 1))[asked > 1]) if any(asked > 1) else 0
    careful = np.clip(usual, CAREFUL_REPEATS_AT_LEAST, CONSTANT_REPEATS)
    return np.asarray(
        repeats * np.log(careful / CONSTANT_REPEATS)
        + others * np.log((1 - careful) / (1 - CONSTANT_REPEATS))
    )
