"""Everything that a mining engine is told before the first answer."""

from dataclasses import dataclass

from mining.engine.rules import Rule

FREQUENCIES = (0.0, 1 / 365, 4 / 365, 12 / 365, 30 / 365, 1 / 7, 2.5 / 7, 5 / 7, 1.0)
"""The standard options for a condition, as shares of days: from "never" to "daily"."""
CONFIDENCES = (0.0, 0.1, 0.25, 0.5, 0.75, 0.9, 1.0)
"""The standard options for an outcome: from "never" to "always"."""
EVERYONE = 10**9
"""As the number of people that a rule is put to."""


@dataclass(frozen=True, slots=True)
class Design:
    strategy: str
    support: float
    """The threshold for mean support."""
    confidence: float
    """The threshold for mean confidence."""
    max_size: int = 3
    """The most terms in a rule, from 2 to 4."""
    seed: int = 0
    terms: tuple[str, ...] = ()
    """Terms known from the start."""
    rules: tuple[Rule, ...] = ()
    """Rules to ask about from the start."""
    owed: tuple[tuple[Rule, int], ...] = ()
    """Those of them that are put to so many people, whatever the answers say."""
    only_conditions: frozenset[str] = frozenset()
    """Terms that are never asked or reported as an outcome."""
    only_outcomes: frozenset[str] = frozenset()
    """Terms that are never asked or reported as a condition."""
    open_share: float | None = None
    """The chance of an open question, or None for the strategy's own. At 0, none is asked."""
    open_decay: float | None = None
    """C in the falling chance C / (C + t), after t answers. It replaces `open_share`."""
    frequencies: tuple[float, ...] = FREQUENCIES
    confidences: tuple[float, ...] = CONFIDENCES
    filters_careless: bool = True
    """Whether a strategy that can tell careless respondents leaves them out."""
    trusted: frozenset[int] = frozenset()
    """People who are never left out as careless."""
    closed_world: bool = False
    """Whether only the given `rules` and volunteered ones are asked, and none is derived."""
    high_subsets: int | None = None
    """How many of a rule's next smaller itemsets must have high support before the paper's
    strategies enable it. The paper says 2; None, for all of them, does better."""

    def allows(self, rule: Rule) -> bool:
        """Whether the rule may be asked and reported."""
        return (
            bool(rule.condition and rule.outcome)
            and len(rule.condition) + len(rule.outcome) <= self.max_size
            and self.only_outcomes.isdisjoint(rule.condition)
            and self.only_conditions.isdisjoint(rule.outcome)
        )
