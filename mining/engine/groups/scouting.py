"""Finding the rules on which groups may differ, so that more people are asked them.

It is a search. Each rule has odds of differing, which start in proportion to its support and
follow its answers. The likeliest are asked, so a rule that looks alike after a few answers gives
way to the next. The odds only steer: `differences.py` alone says what differs.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from mining.engine.confirmation import RISK
from mining.engine.groups.differences import Comparison
from mining.engine.rules import Rule, RuleAnswer

SCOUTED = 40
"""How many rules are on offer for this."""
GAPS = (-0.6, -0.4, -0.2, 0.2, 0.4, 0.6)
"""Where a rule differs, one group's mean is taken to be about so far from the others'. None is
near 0, so that a few like answers count firmly against a rule."""
WITHIN_GROUPS, WITHIN_WEIGHT = 0.3, 6
"""The standard deviation of people around those, and how many people that guess counts for."""
LONGER = 0.3
"""Each term beyond two multiplies a rule's odds by this, since such rules are many and hard."""
RARE = 0.002
"""The support that is taken for a rule that is not among the commonest."""
WORTH_TESTING = 4.0
"""From this log Bayes factor, a rule may need no more answers."""
MARGIN = 0.05
"""It rests once it passes the test with this share of the risk, so that it still does when more
rules have been looked at, or some careless people are left out."""


class Lead(NamedTuple):
    evidence: float
    """The log Bayes factor for a difference."""
    p_value: float


class Scout:
    def __init__(self) -> None:
        self._leads: dict[Rule, Lead] = {}
        """Of the rules that two groups have answered."""

    def follow(self, rule: Rule, answers: Iterable[RuleAnswer]) -> None:
        """Take note of a rule's closed answers as they now are, one for each person."""
        by_group: defaultdict[Hashable, list[RuleAnswer]] = defaultdict(list)
        for each in answers:
            if each.group is not None:
                by_group[each.group].append(each)
        if len(by_group) < 2:
            self._leads.pop(rule, None)
            return
        # The root puts supports on about the scale of confidences, and evens their spread.
        supports = [[math.sqrt(each.support) for each in own] for own in by_group.values()]
        confidences = [
            [each.confidence for each in own if each.frequency and each.confidence is not None]
            for own in by_group.values()
        ]
        evidence, p_value = _log_mean([_evidence(supports), _evidence(confidences)]), 1.0
        if evidence >= WORTH_TESTING:
            said = [each for own in by_group.values() for each in own]
            groups = {each.person: each.group for each in said}
            p_value = Comparison(said, groups, steered=True).p_value(rule)
        self._leads[rule] = Lead(evidence, p_value)

    def likeliest(self, supports: Mapping[Rule, float]) -> list[Rule]:
        """Those that are not yet shown to differ. None until two groups have answered one rule."""
        settled, unheard = MARGIN * RISK / max(len(self._leads), 1), Lead(0, 1)

        def odds(rule: Rule) -> tuple[float, Rule]:
            longer = LONGER ** (len(rule.condition) + len(rule.outcome) - 2)
            prior = math.log(max(supports.get(rule, 0), RARE) * longer)
            return prior + self._leads.get(rule, unheard).evidence, rule

        rules = self._leads.keys() | supports.keys() if self._leads else ()
        still_open = (rule for rule in rules if self._leads.get(rule, unheard).p_value > settled)
        return heapq.nlargest(SCOUTED, still_open, key=odds)


def _evidence(samples: list[list[float]]) -> float:
    """The log Bayes factor for one group standing out, if answers were normal."""
    if len(samples := [each for each in samples if each]) < 2:
        return 0.0
    people, total = sum(map(len, samples)), sum(map(sum, samples))
    scatter = sum(x * x for each in samples for x in each)
    scatter -= sum(sum(each) ** 2 / len(each) for each in samples)
    within = (scatter + WITHIN_WEIGHT * WITHIN_GROUPS**2) / (people - len(samples) + WITHIN_WEIGHT)
    logs = []
    for each in samples:
        others = people - len(each)
        seen = sum(each) / len(each) - (total - sum(each)) / others
        variance = within * people / (len(each) * others)
        logs += [gap * (seen - gap / 2) / variance for gap in GAPS]
    return _log_mean(logs)


def _log_mean(logs: list[float]) -> float:
    top = max(logs)
    return top + math.log(sum(math.exp(each - top) for each in logs) / len(logs))
