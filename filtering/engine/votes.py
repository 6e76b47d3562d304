"""Votes on whether an item meets a criterion."""

from dataclasses import dataclass
from typing import NamedTuple


class Pair(NamedTuple):
    """One question. Items and criteria are numbered from 0."""

    item: int
    criterion: int


@dataclass(frozen=True, slots=True)
class Vote:
    person: int
    pair: Pair
    value: int
    """From -3 (totally sure that it fails) through 0 (cannot tell) to 3 (totally sure it passes).

    Where a criterion's wanted answer is no, the caller flips the sign first.
    """

    @property
    def question(self) -> Pair:
        return self.pair
