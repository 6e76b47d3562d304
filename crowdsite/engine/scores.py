"""How a set of findings compares with the truth."""

from collections.abc import Hashable, Set
from dataclasses import dataclass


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
