"""How the same people's answers about a rule change between two waves.

A person's change lies within [-1, 1], and is often zero for most people and large for a few. A
paired t interval is then far too narrow, so the mean change gets Gaffke's bounds.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from crowdsite.engine.arrays import Floats
from mining.engine.confirmation import holm, interval, p_value
from mining.engine.findings import MIN_DIRECT, Mean
from mining.engine.groups.differences import USUAL_TAIL, Figures, gap
from mining.engine.rules import RuleAnswer

Said: TypeAlias = Mapping[int, RuleAnswer]
"""By person, their answer about one rule in one wave."""


class Shift(NamedTuple):
    """One measure, over the people who gave it both times."""

    before: float
    after: float
    change: Mean
    """The mean of each person's later answer less their first, with its 95% interval."""
    p_value: float


class Change(NamedTuple):
    people: int
    """Those who answered both times."""
    meeting: int
    """Those of them who met the condition both times, and so gave two confidences."""
    support: Shift | None
    confidence: Shift | None

    @property
    def shifts(self) -> tuple[Shift | None, Shift | None]:
        return self.support, self.confidence


class Gaps(NamedTuple):
    """Some people's means less those of others, with 95% intervals."""

    support: Mean | None
    confidence: Mean | None


class Attrition(NamedTuple):
    """The first answers of those who answered again, and of those who did not."""

    stayed: Figures
    left: Figures

    @property
    def gaps(self) -> Gaps:
        stayed, left = self
        return Gaps(gap(stayed.support, left.support), gap(stayed.confidence, left.confidence))


def figures(answers: Collection[RuleAnswer]) -> Figures:
    return Figures.of(*_measures(answers))


def change(first: Said, later: Said) -> Change:
    people = sorted(first.keys() & later.keys())
    before, after = (_measures([said[person] for person in people]) for said in (first, later))
    meeting = ~np.isnan(after[1] - before[1])
    confidence = shift(before[1][meeting], after[1][meeting])
    return Change(len(people), int(meeting.sum()), shift(before[0], after[0]), confidence)


def shift(before: Floats, after: Floats) -> Shift | None:
    shares = (after - before + 1) / 2
    if (found := interval(shares, USUAL_TAIL, USUAL_TAIL)) is None:
        return None
    mean = Mean(float((after - before).mean()), 2 * found.low - 1, 2 * found.high - 1)
    return Shift(float(before.mean()), float(after.mean()), mean, p_value(shares, 0.5))


def changed(changes: Sequence[Change]) -> list[bool]:
    """Whether either measure passes Holm's procedure, over both measures of all these rules."""
    people = np.array([(each.people, each.meeting) for each in changes]).reshape(-1, 2)
    p_values = np.array([s.p_value if s else 1 for each in changes for s in each.shifts], float)
    is_tested, passed = people.ravel() >= MIN_DIRECT, np.zeros(people.size, bool)
    passed[is_tested] = holm(p_values[is_tested, None])[:, 0]
    return [bool(each.any()) for each in passed.reshape(-1, 2)]


def contrast(ours: Change, theirs: Change) -> Gaps:
    """How much more one group changed than another."""
    pairs = zip(ours.shifts, theirs.shifts, strict=True)
    return Gaps(*(gap(a.change, b.change) if a and b else None for a, b in pairs))


def attrition(first: Said, later: Said) -> Attrition:
    stayed = [answer for person, answer in first.items() if person in later]
    left = [answer for person, answer in first.items() if person not in later]
    return Attrition(figures(stayed), figures(left))


def _measures(answers: Collection[RuleAnswer]) -> tuple[Floats, Floats]:
    confidences = [each.confidence if each.frequency else None for each in answers]
    return np.array([each.support for each in answers], float), np.array(confidences, float)
