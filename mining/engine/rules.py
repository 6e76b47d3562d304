"""Rules, and what people say about them."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, TypeAlias

Itemset: TypeAlias = tuple[str, ...]
"""Some terms, sorted."""


class Rule(NamedTuple):
    """When every term of `condition` holds, every term of `outcome` does. Both sides are sorted.

    The paper's strategies also ask about one term alone, as a rule with no condition. Its answer
    is a frequency with no confidence, and it is never reported.
    """

    condition: tuple[str, ...]
    outcome: tuple[str, ...]

    @classmethod
    def of(cls, condition: Iterable[str], outcome: Iterable[str]) -> "Rule":
        return cls(tuple(sorted(set(condition))), tuple(sorted(set(outcome))))

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(sorted(self.condition + self.outcome))


OPEN = Rule((), ())
"""The open question: the person supplies both sides."""


def rules_over(itemset: Itemset) -> Iterator[Rule]:
    """Every way to split the terms into a condition and an outcome."""
    for size in range(1, len(itemset)):
        for condition in combinations(itemset, size):
            yield Rule(condition, tuple(term for term in itemset if term not in condition))


@dataclass(frozen=True, slots=True)
class RuleAnswer:
    """One person's answer about one rule."""

    person: int
    rule: Rule
    frequency: float
    """How often the condition holds."""
    confidence: float | None
    """How often the outcome then follows. None after "never"."""
    volunteered: bool = False
    """Whether it answers an open question."""
    group: Hashable = None
    """The person's, where the study has named a grouping to compare."""

    @property
    def support(self) -> float:
        if self.confidence is None and not self.rule.condition:
            return self.frequency
        return self.frequency * (self.confidence or 0.0)

    @property
    def question(self) -> Rule:
        return self.rule
