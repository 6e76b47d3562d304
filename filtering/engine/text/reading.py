"""What an engine that reads the items is told of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from filtering.engine.text.corpus import Corpus
from filtering.engine.text.prior import Question

FIND_PERCENT, LOWEST_PERCENT = 95, 50
FEWEST_ITEMS = 30
"""With words in common. From fewer, no words could earn their weight before all were read."""


@dataclass(frozen=True, slots=True)
class Reading:
    corpus: Corpus
    questions: Sequence[Question]
    percent: int = FIND_PERCENT
    """Of the passing items, to be found before the rest are set aside."""
    batches: Sequence[int] = ()
    """The first item of each batch that was added after the first vote."""
    must_read: frozenset[int] = frozenset()
    """Items that are never set aside."""

    @property
    def is_possible(self) -> bool:
        return self.corpus.with_words >= FEWEST_ITEMS
