"""What an engine that reads the items is told of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from filtering.engine.text.corpus import Corpus
from filtering.engine.text.prior import Question
from filtering.engine.text.terms import terms_of

FIND_PERCENT, LOWEST_PERCENT = 95, 50
FEWEST_ITEMS = 50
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
    kept: frozenset[int] = frozenset()
    """Those of the items that a researcher decided which are finds."""

    @classmethod
    def of(cls, texts: Iterable[str], criteria: Iterable[str], percent: int = FIND_PERCENT) -> Self:
        return cls(Corpus(map(terms_of, texts)), [Question(terms_of(c)) for c in criteria], percent)

    @property
    def is_possible(self) -> bool:
        return self.corpus.with_words >= FEWEST_ITEMS
