"""Whether groups of people answer a rule differently, by that rule's own closed answers.

Where questions were chosen without regard to groups, and the groups are alike, those who answered
a rule are exchangeable however it came to be asked. A permutation test is then valid as it stands.

Where the choice was *steered* towards rules that seemed to differ, each rule's number of answers
depends on what they said. Its test and its interval then use Robbins's normal mixture boundary
(1970), which holds however long one goes on, and every rule that could have been followed counts.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from crowdsite.engine.arrays import Bools, Floats, Ints
from mining.engine.confirmation import RISK, holm, interval
from mining.engine.findings import MIN_DIRECT, Mean
from mining.engine.groups import trend
from mining.engine.rules import Rule, RuleAnswer

MIXTURE_PEOPLE = 2
"""The boundary's tuning. With this, it is tightest where some 40 people have answered."""
MEASURES = ("support", "confidence")
USUAL_TAIL = RISK / 2


class Figures(NamedTuple):
    """Plain means, with their 95% intervals."""

    people: int
    meeting: int
    """Those of the people who ever meet the condition, and so gave a confidence."""
    support: Mean | None
    confidence: Mean | None

    @classmethod
    def of(cls, supports: Floats, confidences: Floats, tail: float = USUAL_TAIL) -> "Figures":
        """A confidence is NaN where there is none."""
        met = confidences[~np.isnan(confidences)]
        return cls(len(supports), len(met), *(interval(x, tail, tail) for x in (supports, met)))


class Difference(NamedTuple):
    rule: Rule
    groups: Mapping[Hashable, Figures]
    group: Hashable
    """The first of two groups, or of more the one that stands out most."""
    support: Mean | None
    confidence: Mean | None
    """That group's mean less that of all the others, with its 95% interval."""
    p_value: float
    """Before the correction for the number of rules."""
    differs: bool
    """With a risk of 5% that any rule is said to, where none does."""


class Comparison:
    """Every rule's answers by group. All are tested at once, and their figures made on demand."""

    def __init__(
        self,
        answers: Iterable[RuleAnswer],
        groups: Mapping[int, Hashable],
        *,
        steered: bool = False,
        fixed: Collection[Rule] = (),
    ) -> None:
        """The groups come in the order of their names.

        `fixed` holds the rules that are put to everyone, so that no steering bears on them.
        """
        self.names = sorted(set(groups.values()), key=str)
        numbers = {name: number for number, name in enumerate(self.names)}
        self._rows: dict[Rule, int] = {}
        said: dict[tuple[int, int], tuple[float, float, float, float | None]] = {}
        for each in answers:
            if each.rule.condition and not each.volunteered and each.person in groups:
                row = self._rows.setdefault(each.rule, len(self._rows))
                confidence = each.confidence if each.frequency else None
                cells = row, numbers[groups[each.person]], each.support, confidence
                said.setdefault((row, each.person), cells)
        by_rule = np.array(sorted(said.values(), key=itemgetter(0)), float).reshape(-1, 4)
        rule, group, *self._values = by_rule.T
        self._rule, self._group = rule.astype(np.int64), group.astype(np.int64)
        self._is_steered = np.array([steered and each not in fixed for each in self._rows], bool)
        self._test()

    def _test(self) -> None:
        people = self._sizes(np.ones(len(self._rule), bool))
        self._is_tested = is_tested = (people >= MIN_DIRECT).sum(axis=0) > 1
        by_group = np.min([self._p_values(each) for each in self._values], axis=0)
        contrasts = (people >= MIN_DIRECT).sum(axis=0) if len(self.names) > 2 else 1
        tests = len(MEASURES) * np.where((people > 0).sum(axis=0) > 2, contrasts, 1)
        self._p = np.where(is_tested, np.minimum(by_group.min(axis=0, initial=1) * tests, 1), 1)
        # Where no test tells, it is the largest group that stands against the others.
        clearest = np.lexsort((-people, by_group), axis=0)[:1].ravel()
        self._standing_out = clearest if len(self.names) > 2 else 0 * is_tested
        family = is_tested | (self._is_steered & ((people > 0).sum(axis=0) > 1))
        self._differs = np.zeros(len(family), bool)
        self._differs[family] = holm(self._p[family, None])[:, 0]
        rules, order = list(self._rows), np.argsort(self._p, kind="stable")
        self.looked_at = int(family.sum())
        self.tested = [rules[row] for row in order[is_tested[order]].tolist()]
        """Those that five people of each of two groups have answered, the clearest first."""
        self.differing = self.tested[: self._differs.sum()]

    def _sizes(self, chosen: Bools) -> Ints:
        """By group and rule."""
        shape = len(self.names), len(self._rows)
        cells = self._group[chosen] * shape[1] + self._rule[chosen]
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    def _p_values(self, values: Floats) -> Floats:
        """By group and rule, of that group against all the others."""
        given = ~np.isnan(values)
        sizes = self._sizes(given)
        found, people = np.ones(sizes.shape), sizes.sum(axis=0)
        is_enough = (sizes >= MIN_DIRECT) & (people - sizes >= MIN_DIRECT)
        rules = np.flatnonzero(is_enough.any(axis=0))
        given &= np.isin(self._rule, rules)
        row, test, score = trend.tally(np.searchsorted(rules, self._rule[given]), values[given])
        for group in np.flatnonzero(is_enough.any(axis=1)):
            members = np.bincount(row, self._group[given] == group).astype(float)
            tallies = trend.Tallies(test, score, np.bincount(row).astype(float), members)
            found[group, rules] = trend.p_values(tallies)
        found = np.where(self._is_steered, at_any_time(found, people), found)
        return np.where(is_enough, found, 1)

    def is_tested(self, rule: Rule) -> bool:
        return rule in self._rows and bool(self._is_tested[self._rows[rule]])

    def p_value(self, rule: Rule) -> float:
        return float(self._p[self._rows[rule]]) if rule in self._rows else 1.0

    def difference(self, rule: Rule) -> Difference | None:
        """None for a rule that nobody in a group has answered."""
        if (row := self._rows.get(rule)) is None:
            return None
        own = slice(*np.searchsorted(self._rule, [row, row + 1]))
        group, first = self._group[own], self._standing_out[row]
        tail = tail_at_any_time(len(group)) if self._is_steered[row] else USUAL_TAIL

        def figures(chosen: Bools, tail: float = USUAL_TAIL) -> Figures:
            supports, confidences = (each[own][chosen] for each in self._values)
            return Figures.of(supports, confidences, tail)

        groups = {name: figures(group == number) for number, name in enumerate(self.names)}
        ours, theirs = figures(group == first, tail), figures(group != first, tail)
        gaps = gap(ours.support, theirs.support), gap(ours.confidence, theirs.confidence)
        return Difference(
            rule, groups, self.names[first], *gaps, self.p_value(rule), bool(self._differs[row])
        )


def gap(first: Mean | None, second: Mean | None) -> Mean | None:
    """The first less the second, with an interval made from theirs (Zou and Donner 2008)."""
    if first is None or second is None:
        return None
    value = first.value - second.value
    down = np.hypot(first.value - first.low, second.high - second.value)
    up = np.hypot(first.high - first.value, second.value - second.low)
    return Mean(value, value - float(down), value + float(up))


def at_any_time(p_values: Floats, people: Ints) -> Floats:
    """From p-values for a fixed number of people, to ones that allow for stopping at will."""
    weight = people / (people + MIXTURE_PEOPLE)
    return np.minimum(np.exp(-weight * ndtri(p_values / 2) ** 2 / 2) / np.sqrt(1 - weight), 1)


def tail_at_any_time(people: int) -> float:
    """The tail at which a 95% interval still holds if the answers decided when to stop."""
    weight = people / (people + MIXTURE_PEOPLE)
    return float(ndtr(-np.sqrt(-np.log(RISK**2 * (1 - weight)) / weight)))
