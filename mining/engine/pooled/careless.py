"""Telling careful people from those whose answers do not follow the question.

Each person's closed answers get a likelihood under each of five ways of answering. What is typical,
and how common each way is, are learned from the crowd. So a topic that is hard to remember does not
turn everyone into a suspect.
"""

from enum import IntEnum

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

from crowdsite.engine.arrays import Floats
from mining.engine.design import Design
from mining.engine.findings import CarelessFlag
from mining.engine.pooled.columns import Answers
from mining.engine.pooled.itemsets import groups, sizes, totals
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
LEAVE_OUT_BELOW = 0.15
"""The chance of care. Losing an honest person is worse than keeping a careless one."""
NARROW_WIDTHS, WIDE_WIDTHS = range(2, 5), range(5, 99)
STRAYING = 0.02
"""The share of a careless person's picks that lie outside their usual options."""
UNEVENNESS = 0.5
"""Of the Dirichlet prior on how often a person picks each option: Jeffreys's."""
ROUNDS = 4
"""Each round learns what is careful from the people whom the last one took for careful."""


def careless_people(answers: Answers, design: Design) -> list[CarelessFlag]:
    """The people who very probably answered without care, judged by their closed answers."""
    answers = answers.where(~answers.volunteered)
    if not len(answers.person):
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

    unusual = _any_habits(often.counts) + _any_habits(follows.counts)
    careless = np.column_stack(_careless(every.counts, follows.counts))
    took_part = totals(answers.person, None, people) > 0
    shares, ways = PRIOR_SHARES, np.tile(np.eye(len(Way))[Way.TYPICAL], (people, 1))
    for _ in range(ROUNDS):
        careful = ways[:, : Way.NARROW].sum(axis=1)
        consistent = again.with_care(careful) + clashes.with_care(careful)
        typical = often.typical(often_about, careful) + follows.typical(follows_about, careful)
        likelihoods = np.column_stack([typical + consistent, unusual + consistent, careless])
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


def _careless(often: Floats, follows: Floats) -> tuple[Floats, Floats, Floats]:
    """The log-likelihoods of the three careless ways, from each person's counts of each option.

    Someone may well meet none of the conditions, so "never" makes nobody narrow or constant.
    """
    narrow = _window(often, NARROW_WIDTHS, first=1) + _window(follows, NARROW_WIDTHS)
    wide = sum(
        np.logaddexp(_window(each, WIDE_WIDTHS), _window(each, range(each.shape[1], 99))) - np.log(2)
        for each in (often, follows)
    )
    constant = _window(often, range(1, 2), first=1) + _window(follows, range(1, 2))
    return narrow, np.asarray(wide), constant


def _window(counts: Floats, widths: range, first: int = 0) -> Floats:
    """Of picks that are uniform within some run of options, of one of these widths."""
    options = counts.shape[1]
    fitting = [width for width in widths if width <= options - first] or [options - first]
    start, width = np.array([(s, w) for w in fitting for s in range(first, options - w + 1)]).T
    inside = (np.arange(options)[:, None] - start) // width == 0
    chances = (1 - STRAYING) * inside / width + STRAYING / options
    return np.asarray(logsumexp(counts @ np.log(chances), axis=1) - np.log(len(start)))


def _any_habits(counts: Floats) -> Floats:
    """Of picks by someone who uses each option as often as they like."""
    whole = UNEVENNESS * counts.shape[1]
    each = gammaln(counts + UNEVENNESS) - gammaln(UNEVENNESS)
    return np.asarray(each.sum(axis=1) + gammaln(whole) - gammaln(whole + counts.sum(axis=1)))


def _reason(way: Way, person: int, often: Picks, again: Checks, clashes: Checks) -> str:
    own = often.counts[person]
    if way is Way.CONSTANT:
        return f"Picked the same frequency in {own.max():.0f} of {own.sum():.0f} answers, and hardly varied the other option."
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
