"""The spread of a measure over several simulated runs."""

from collections.abc import Collection
from statistics import fmean
from typing import NamedTuple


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
