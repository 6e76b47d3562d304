"""Rules, and what people say about them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


class Rule(NamedTuple):
    """When every term of `condition` holds, every term of `outcome` does. Both sides are sorted."""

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


@dataclass(frozen=True, slots=True)
class Report:
    """One person's answer about one rule."""

    person: int
    rule: Rule
    frequency: float
    """How often the condition holds."""
    confidence: float | None
    """How often the outcome then follows. None after "never"."""
    volunteered: bool = False
    """Whether it answers an open question."""

    @property
    def support(self) -> float:
        return self.frequency * (self.confidence or 0.0)

    @property
    def question(self) -> Rule:
        return self.rule
