"""What a kind of study adds to the data files for SPSS, Stata and R."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from crowdsite.files.datasets import Datum, Variable


class Turn(NamedTuple):
    """A question that somebody answered or skipped."""

    person: int
    wave: int
    purpose: str
    question: str
    asked: str
    seq: int | None
    """None for a skip, as are the next three."""
    undone: bool | None
    correct: bool | None
    seconds: float | None
    said: Sequence[Any]
    """The kind's `FIELDS`."""

    @property
    def stands(self) -> bool:
        return self.seq is not None and not self.undone


class Coding(Protocol):
    """Made for one study, within a snapshot. `turns` are all of one person's, in order."""

    FIELDS: Sequence[str]
    """What it reads of each lease."""
    of_answer: Sequence[Variable]
    of_person: Sequence[Variable]

    def answers(self, turns: Sequence[Turn]) -> Iterator[tuple[Sequence[Datum], str]]:
        """Each turn's values, and any reason of the kind's why it would not count in a wave."""

    def person(self, turns: Sequence[Turn]) -> Sequence[Datum]: ...
