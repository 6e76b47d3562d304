"""Everything that a filtering engine is told before the first vote."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from filtering.engine.text.reading import Reading
from filtering.engine.votes import Pair

MAX_CRITERIA = 32


class Sureness(StrEnum):
    """How sure to be before an item is decided."""

    QUICK = "quick"
    STANDARD = "standard"
    CAREFUL = "careful"


@dataclass(frozen=True, slots=True)
class Design:
    strategy: str
    items: int
    criteria: int
    seed: int = 0
    sureness: Sureness = Sureness.STANDARD
    rejection_is_worse: bool = False
    """Whether a wrong rejection is worse than a wrong keep."""
    known: Mapping[Pair, bool] = field(default_factory=dict)
    """Whether the item truly passes, for the pairs where the researcher knows."""
    settled: frozenset[int] = frozenset()
    """Items that the researcher has decided, and that need no more votes."""
    voters: Mapping[Pair, int] = field(default_factory=dict)
    """Where only so many people can vote on a pair, it closes after their votes."""
    team: int | None = None
    """The size of a closed team. Every pair closes after that many votes."""
    reading: Reading | None = None
    """The items' words, for a strategy that reads them."""

    def index(self, pair: Pair) -> int:
        """The pair's place among all pairs, taken item by item."""
        return pair.item * self.criteria + pair.criterion

    def limit(self, pair: Pair, cap: int) -> int:
        """The most votes that a pair can get, under a strategy that stops at `cap`."""
        return min(cap, self.voters.get(pair, cap), cap if self.team is None else self.team)

    def open_items(self) -> list[int]:
        """The items that neither the researcher nor the known answers have decided."""
        met = Counter(pair.item for pair, passes in self.known.items() if passes)
        closed = {pair.item for pair, passes in self.known.items() if not passes}
        closed |= self.settled | {item for item, count in met.items() if count == self.criteria}
        return [item for item in range(self.items) if item not in closed]
