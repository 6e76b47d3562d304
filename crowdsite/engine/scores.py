"""How findings compare with the truth, in one run and over several."""

from collections.abc import Collection, Hashable, Set
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Score:
    """Counts of right and wrong findings. Adding scores pools them."""

    hits: int = 0
    false_alarms: int = 0
    misses: int = 0

    @classmethod
    def of(cls, found: Set[Hashable], truth: Set[Hashable]) -> "Score":
        return cls(len(found & truth), len(found - truth), len(truth - found))

    def __add__(self, other: "Score") -> "Score":
        return Score(
            self.hits + other.hits,
            self.false_alarms + other.false_alarms,
            self.misses + other.misses,
        )

    @property
    def errors(self) -> int:
        return self.false_alarms + self.misses

    @property
    def precision(self) -> float | None:
        """None when nothing was found."""
        return _share(self.hits, self.hits + self.false_alarms)

    @property
    def recall(self) -> float | None:
        """None when there was nothing to find."""
        return _share(self.hits, self.hits + self.misses)

    @property
    def f(self) -> float | None:
        """The harmonic mean of precision and recall. None when both are."""
        return _share(2 * self.hits, 2 * self.hits + self.errors)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


class Spread(NamedTuple):
    """The lowest, the mean and the highest of some runs."""

    low: float
    mean: float
    high: float

    @classmethod
    def of(cls, values: Collection[float]) -> "Spread":
        return cls(float(min(values)), fmean(values), float(max(values)))


class Point(NamedTuple):
    """On a rehearsal's curve: the spread of F after so many answers."""

    answers: float
    low: float
    mean: float
    high: float
