"""Whether groups of people answer a rule differently, by that rule's own closed answers."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.stats import kruskal

from mining.engine.confirmation import holm
from mining.engine.findings import MIN_DIRECT
from mining.engine.rules import Rule, RuleAnswer


class GroupFigures(NamedTuple):
    """Plain means."""

    people: int
    support: float
    confidence: float | None


class Difference(NamedTuple):
    rule: Rule
    groups: Mapping[Hashable, GroupFigures]
    p_value: float
    differs: bool
    """With a risk of 5% that any rule is said to, where none does."""


def differences(answers: Iterable[RuleAnswer], groups: Mapping[int, Hashable]) -> list[Difference]:
    """For each rule that two groups have answered, five people of each, the clearest first.

    Questions are chosen without regard to groups. So where groups are alike, those who answered
    a rule are exchangeable however it came to be asked, and a test of ranks is valid.
    """
    said: defaultdict[Rule, defaultdict[Hashable, dict[int, RuleAnswer]]]
    said = defaultdict(lambda: defaultdict(dict))
    for answer in answers:
        if answer.rule.condition and not answer.volunteered and answer.person in groups:
            said[answer.rule][groups[answer.person]].setdefault(answer.person, answer)
    compared = []
    for rule, by_group in said.items():
        heard = {name: own.values() for name, own in by_group.items() if len(own) >= MIN_DIRECT}
        if len(heard) > 1:
            supports = [[each.support for each in own] for own in heard.values()]
            confidences = [
                [each.confidence for each in own if each.confidence is not None]
                for own in heard.values()
            ]
            figures = dict(zip(heard, map(_figures, supports, confidences), strict=True))
            p_value = min(2 * _p_value(supports), 2 * _p_value(confidences), 1)
            compared.append((rule, figures, p_value))
    compared.sort(key=lambda each: each[2])
    differing = holm(np.array([each[2] for each in compared]).reshape(-1, 1)).ravel().tolist()
    return [Difference(*each, differs) for each, differs in zip(compared, differing, strict=True)]


def _figures(supports: Sequence[float], confidences: Sequence[float]) -> GroupFigures:
    return GroupFigures(len(supports), fmean(supports), fmean(confidences) if confidences else None)


def _p_value(samples: Sequence[Sequence[float]]) -> float:
    samples = [each for each in samples if len(each) >= MIN_DIRECT]
    varies = len({value for each in samples for value in each}) > 1
    return float(kruskal(*samples).pvalue) if len(samples) > 1 and varies else 1.0
