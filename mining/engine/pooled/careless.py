"""Telling careful people from those whose answers do not follow the question.

Each person's closed answers get a likelihood under each of five ways of answering. What is typical,
and how common each way is, are learned from the crowd. So a topic that is hard to remember does not
turn everyone into a suspect.
"""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from scipy.special import gammaln, softmax

from crowdsite.engine.arrays import Floats
from mining.engine.design import Design
from mining.engine.findings import CarelessFlag
from mining.engine.pooled.columns import Answers
from mining.engine.pooled.itemsets import distinct, groups, sizes, totals
from mining.engine.pooled.picks import Checks, Picks, contradictions, repeats


class Way(IntEnum):
    TYPICAL = 0
    """Higher where the crowd answers higher, and the same when asked again."""
    UNUSUAL = 1
    """Any habits at all, and the same when asked again."""
    NARROW = 2
    """At random among a few neighbouring options."""
    WIDE = 3
    """At random among many."""
    CONSTANT = 4


PRIOR_SHARES = np.array([0.85, 0.06, 0.03, 0.04, 0.02])
PRIOR_PEOPLE = 25
"""The crowd's own shares count as much as those from this many people on."""
MIN_CROWD = 5
"""Fewer people do not show what is typical."""
LEAVE_OUT_BELOW = 0.05
"""The chance of care. Losing an honest person is worse than keeping a careless one."""
WIDE = 5
"""So many options, or more."""
WINDOW_PEOPLE = 3
"""From this many narrow pickers on, the options that they share count for half."""
UNEVEN_PICKERS = 0.2
"""The share of wide pickers who have favourite options."""
EVEN_HABITS = 0.3
"""The share of unusual people who do everything about equally often. Only their repeats, and how
many such people there are, tell them from narrow pickers."""
ROUGH_MEMORIES = 0.1
ROUGH_REPEATS = np.array([[0.35, 0.45, 0.2], [0.7, 0.15, 0.15]])
ROUGH_CROSS_CHECKS = np.array([[0.8, 0.2]])
"""The share of typical people who remember poorly, and their rates of each result."""
STRAYING = 0.02
"""The share of a careless person's picks that lie outside their usual options."""
UNEVENNESS = 0.5
"""Of the Dirichlet prior on how often a person picks each option: Jeffreys's."""
ROUNDS = 4
"""Each round learns what is careful from the people whom the last one took for careful."""


def careless_people(answers: Answers, design: Design) -> list[CarelessFlag]:
    """The people who very probably answered without care, judged by their closed answers."""
    answers = answers.where(~answers.volunteered)
    if len(distinct(answers.person)) < MIN_CROWD:
        return []
    people = int(answers.person.max()) + 1
    every = Picks.of(answers.person, answers.frequency, design.frequencies, people)
    firsts = np.sort(groups(answers.person, answers.condition)[0])
    often, conditions = every.where(firsts), answers.condition[firsts]
    often_about = sizes(conditions), groups(conditions)[1]
    met = np.flatnonzero(~np.isnan(answers.confidence))
    follows = Picks.of(answers.person, answers.confidence, design.confidences, people).where(met)
    outcomes = answers.outcome[met]
    follows_about = groups(outcomes)[1], groups(answers.condition[met], outcomes)[1]
    again, clashes = repeats(answers, every), contradictions(answers, every, design.frequencies)

    any_habits = _any_habits(often.counts) + _any_habits(follows.counts)
    even = sum(_any(each) for each in _narrow(often.counts, follows.counts))
    unusual = _either(any_habits, np.asarray(even), EVEN_HABITS)
    windows = _narrow(every.counts, follows.counts)
    uneven = _any_habits(every.counts) + _any_habits(follows.counts)
    wide = _either(_wide(every.counts) + _wide(follows.counts), uneven, UNEVEN_PICKERS)
    # Someone may well meet none of the conditions, so "never" makes nobody constant or narrow.
    constant = _any(_windows(every.counts, [1], first=1)) + _any(_windows(follows.counts, [1]))
    took_part = totals(answers.person, None, people) > 0
    shares, ways = PRIOR_SHARES, np.tile(np.eye(len(Way))[Way.TYPICAL], (people, 1))
    for _ in range(ROUNDS):
        careful = ways[:, : Way.NARROW].sum(axis=1)
        consistent = again.with_care(careful) + clashes.with_care(careful)
        roughly = again.at(ROUGH_REPEATS) + clashes.at(ROUGH_CROSS_CHECKS)
        typical = often.typical(often_about, careful) + follows.typical(follows_about, careful)
        typical += _either(consistent, roughly, ROUGH_MEMORIES)
        narrow = sum(_as_others(each, ways[:, Way.NARROW] * took_part) for each in windows)
        likelihoods = np.column_stack([typical, unusual + consistent, narrow, wide, constant])
        ways = softmax(likelihoods + np.log(shares), axis=1)
        shares = ways[took_part].sum(axis=0) + PRIOR_PEOPLE * PRIOR_SHARES

    careful = ways[:, : Way.NARROW].sum(axis=1)
    return [
        CarelessFlag(
            person,
            float(careful[person]),
            _reason(Way(int(ways[person].argmax())), person, every, again, clashes),
        )
        for person in np.flatnonzero(careful < LEAVE_OUT_BELOW).tolist()
    ]


def _narrow(often: Floats, follows: Floats) -> tuple[Floats, Floats]:
    return _windows(often, range(2, WIDE), first=1), _windows(follows, range(2, WIDE))


def _wide(counts: Floats) -> Floats:
    options = counts.shape[1]
    every, most = (_any(_windows(counts, each)) for each in ([options], range(WIDE, options)))
    return _either(every, most, 0.5)


def _windows(counts: Floats, widths: Sequence[int], first: int = 0) -> Floats:
    """By person and run of options: the log-likelihood of picks that are uniform within it."""
    options = counts.shape[1]
    fitting = [width for width in widths if width <= options - first] or [options - first]
    start, width = np.array([(s, w) for w in fitting for s in range(first, options - w + 1)]).T
    inside = (np.arange(options)[:, None] - start) // width == 0
    return np.asarray(counts @ np.log((1 - STRAYING) * inside / width + STRAYING / options))


def _any(windows: Floats) -> Floats:
    return np.asarray(np.logaddexp.reduce(windows, axis=1) - np.log(windows.shape[1]))


def _as_others(windows: Floats, weight: Floats) -> Floats:
    """Like `_any`, where each run is as likely as it is among the other people of this way."""
    own = softmax(windows, axis=1) * weight[:, None]
    others = (own.sum(axis=0) - own).clip(0) + WINDOW_PEOPLE / windows.shape[1]
    return _any(windows + np.log(others / others.mean(axis=1, keepdims=True)))


def _either(first: Floats, second: Floats, share_of_second: float) -> Floats:
    weighted = first + np.log1p(-share_of_second), second + np.log(share_of_second)
    return np.asarray(np.logaddexp(*weighted))


def _any_habits(counts: Floats) -> Floats:
    """Of picks by someone who uses each option as often as they like."""
    whole = UNEVENNESS * counts.shape[1]
    each = gammaln(counts + UNEVENNESS) - gammaln(UNEVENNESS)
    return np.asarray(each.sum(axis=1) + gammaln(whole) - gammaln(whole + counts.sum(axis=1)))


def _reason(way: Way, person: int, often: Picks, again: Checks, clashes: Checks) -> str:
    own = often.counts[person]
    if way is Way.CONSTANT:
        same = f"{own.max():.0f} of {own.sum():.0f} answers"
        return f"Picked the same frequency in {same}, and hardly varied the other option."
    found = [
        f"{failed} of {total} {what}"
        for (failed, total), what in (
            (again.failures(person), "repeated frequencies changed"),
            (clashes.failures(person), "cross-checks between answers failed"),
        )
        if failed
    ]
    among = " among a few neighbouring options" if way is Way.NARROW else ""
    counts = f": {', and '.join(found)}" if found else ""
    return f"Answers look like random picks{among}, whatever the question{counts}."
