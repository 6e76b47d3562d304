"""What more answers would buy a running study, from its rules' probabilities so far.

The probabilities say how many errors to expect now. Errors then fall as a power of the answers.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

CALIBRATED = frozenset({"pooled"})
"""The strategies whose probabilities bear a forecast. The paper's overstate the errors."""
MIN_ANSWERS = 400
"""Before this, the probabilities say more about the prior than about the crowd."""
TARGET = 0.85
"""The quality, as F, that a study aims for unless told otherwise."""
MAX_TARGET = 0.9
"""Dropdowns round, so F levels off not far above this, and errors stop following a power."""
STEP = 100
"""The answers whose worth is forecast."""
DECAY = 0.5
"""Errors fall as answers to the minus this: the uncertain band around a threshold narrows so."""
ERRORS_FACTOR = 2.0
"""The true errors are within about this factor of the expected ones."""
ANSWERS_FACTOR = 3.0
"""The same for the total answers needed."""
NEGLIGIBLE = 0.05
"""Rules up to this probability are countless, and are true less often than it says."""
WORTHWHILE = 0.5
"""More answers are no longer worth it once a step puts right fewer rules than this."""
HORIZON = 10
"""Nothing is forecast beyond this many times the answers so far."""


class Range(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Forecast:
    errors: Range
    """The rules that are on the wrong side of a probability of one half."""
    quality: Range | None
    """The expected F of the rules above one half. None while there are none."""
    corrected: float
    """How many fewer errors to expect after the next `STEP` answers, on average."""
    needed: Range | None
    """Further answers until the target quality. Infinity stands for "beyond the horizon".

    Only its bounds are fit to show: the value is often off by half.
    """

    @property
    def worthwhile(self) -> bool:
        return self.corrected >= WORTHWHILE


def expected_errors(probabilities: ArrayLike) -> float:
    """How many rules to expect on the wrong side of a probability of one half."""
    chances = np.asarray(probabilities, float)
    return float(np.minimum(chances, 1 - chances)[chances > NEGLIGIBLE].sum())


def forecast(
    strategy: str, probabilities: ArrayLike, answers: int, target: float = TARGET
) -> Forecast | None:
    """From the probability of every listed rule. None where no forecast can be trusted."""
    if not 0 < target <= MAX_TARGET:
        raise ValueError(f"the target must be above 0 and at most {MAX_TARGET}")
    chances = np.asarray(probabilities, float)
    if strategy not in CALIBRATED or answers < MIN_ANSWERS or not chances.size:
        return None
    expected = expected_errors(chances)
    # Errors are whole rules, so a small expectation still leaves room for none, or one more.
    errors = Range(
        expected, math.floor(expected / ERRORS_FACTOR), math.ceil(expected * ERRORS_FACTOR)
    )
    corrected = expected * (1 - (answers / (answers + STEP)) ** DECAY)
    hits = float(chances[chances > 0.5].sum())
    if not hits:
        return Forecast(errors, None, corrected, None)
    # F = 1 / (1 + errors / (2 hits)).
    usual, best, worst = (each / (2 * hits) for each in errors)
    quality = Range(1 / (1 + usual), 1 / (1 + worst), 1 / (1 + best))
    growth = (usual * target / (1 - target)) ** (1 / DECAY)
    growths = growth, growth / ANSWERS_FACTOR, growth * ANSWERS_FACTOR
    needed = Range(*(_further(answers, each) for each in growths))
    return Forecast(errors, quality, corrected, needed)


def _further(answers: int, growth: float) -> float:
    """Rounded up to a whole step."""
    if growth > HORIZON:
        return math.inf
    return STEP * math.ceil(answers * max(growth - 1, 0) / STEP)
