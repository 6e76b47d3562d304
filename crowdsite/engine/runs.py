"""What both kinds' simulated runs share: folding a log, and the spread over several runs."""

from collections.abc import Collection, Iterable
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

from crowdsite.engine.asking import Engine

E = TypeVar("E", bound=Engine[Any, Any])


def fold(engine: E, answers: Iterable[object]) -> E:
    for answer in answers:
        engine.add(answer)
    return engine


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
