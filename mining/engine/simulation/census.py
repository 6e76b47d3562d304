"""The truth of a simulated study: the mean of what every careful person would say of a rule."""

from collections.abc import Collection

import numpy as np

from mining.engine.design import Design
from mining.engine.rules import Rule, rules_over
from mining.engine.simulation.memory import Memory
from mining.engine.simulation.population import MIN_OCCURRENCES, PAPER_MIN_CONFIDENCE, ROUNDING

MAX_FREQUENT = 20_000
"""Itemsets. Each is split into rules and counted over everyone, which bounds the time."""
INFLATION = 0.5
"""Faults overstate rare things most. Rules are looked for wherever the threshold could be reached
if each person's support were raised to this power, so that 1% became 10%."""
PATIENCE = 500
"""The likeliest itemsets come first, and the search ends once so many in a row fall short."""


class TooManyRules(ValueError):
    """The support threshold is so low that the true rules cannot be listed."""


class Census:
    def __init__(self, memory: Memory, without: Collection[int] = ()) -> None:
        self._memory = memory
        self._counted = ~np.isin(np.arange(len(memory.population)), list(without))

    def means(self, rule: Rule) -> tuple[float, float | None]:
        """The support, and the confidence among those who ever meet the condition."""
        frequency, confidence = (each[self._counted] for each in self._memory.recall(rule))
        met = confidence[frequency > 0]
        if not len(met):
            return 0.0, None
        return float(frequency @ confidence) / len(frequency), float(met.sum()) / len(met)

    def true_rules(self, design: Design, most: int = MAX_FREQUENT) -> set[Rule]:
        """Every rule that the design allows and whose means reach its thresholds."""
        power = INFLATION if self._memory.faults else 1
        weights = self._counted / max(self._counted.sum(), 1)
        found, last_reaching = set(), 0
        for place, itemset in enumerate(self._memory.population.frequent(design, weights, power)):
            if place > most:
                raise TooManyRules(f"over {most:,} itemsets may reach the support")
            if len(itemset) < 2:
                last_reaching += 1
            elif self._memory.faults and place > last_reaching + PATIENCE:
                break
            for rule in rules_over(itemset):
                support, confidence = self.means(rule)
                if support >= design.support - ROUNDING:
                    last_reaching = place
                    if design.allows(rule) and (confidence or 0) >= design.confidence - ROUNDING:
                        found.add(rule)
        return found


class PaperCensus(Census):
    """Both means are over everyone, with zeros for those who do not know the rule."""

    def means(self, rule: Rule) -> tuple[float, float | None]:
        frequency, confidence = self._memory.recall(rule)
        known = self._memory.population.occurrences(rule.terms) >= MIN_OCCURRENCES
        confidence = confidence * (known & (confidence >= PAPER_MIN_CONFIDENCE - ROUNDING))
        return float((frequency * confidence).mean()), float(confidence.mean())
