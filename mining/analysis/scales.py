"""The options of the two dropdowns, and shares put into words. Free of Django."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from crowdsite.files.errors import BadInput
from crowdsite.phrasing import percent
from mining.engine.design import CONFIDENCES, FREQUENCIES

DAYS = "days"
MAX_OPTIONS = 12
ROUGH = 0.15
"""A share is worded by the shortest period in which a whole number of times comes this close."""
LINE = re.compile(r"(.+?)\s*=\s*(\d{1,6}(?:[.,]\d{1,12})?)\s*(?:(%)|/\s*([1-9]\d{0,5}))?", re.ASCII)


class Option(NamedTuple):
    label: str
    """In a standard scale, the key of a phrase."""
    value: float


def _scale(labels: str, values: Sequence[float]) -> list[Option]:
    return [Option(*pair) for pair in zip(labels.split(), values, strict=True)]


BY_DAYS = _scale(
    "never yearly few_a_year monthly few_a_month weekly few_a_week most_days daily", FREQUENCIES
)
BY_OCCASIONS = _scale(
    "never one_in_100 one_in_20 one_in_10 one_in_4 one_in_2 three_in_4 nine_in_10 every_time",
    (0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 1),
)
OUTCOMES = _scale("never rarely sometimes half often almost_always always", CONFIDENCES)
RAREST = {"week": 1 / 7, "month": 12 / 365, "year": 1 / 365}
"""Nobody can recall something rarer than once in the period."""


def frequencies(
    lines: Sequence[str], unit: str, period: str, words: Mapping[str, str] | None = None
) -> list[Option]:
    if lines:
        return parse(lines)
    by_days = [each for each in BY_DAYS if not 0 < each.value < RAREST[period]]
    return _worded(by_days if unit == DAYS else BY_OCCASIONS, words)


def confidences(lines: Sequence[str], words: Mapping[str, str] | None = None) -> list[Option]:
    return parse(lines) if lines else _worded(OUTCOMES, words)


def _worded(options: Sequence[Option], words: Mapping[str, str] | None) -> list[Option]:
    return [Option(words[key] if words else key, float(value)) for key, value in options]


def parse(lines: Sequence[str]) -> list[Option]:
    options = []
    for number, line in enumerate(lines, 1):
        if not (match := LINE.fullmatch(line)):
            raise BadInput(f"Line {number} should look like “weekly = 1/7” or “often = 75%”.")
        label, figure, is_percent, whole = match.groups()
        value = float(figure.replace(",", ".")) / (100 if is_percent else int(whole or 1))
        if value > 1:
            raise BadInput(f"Line {number} is more than 100%.")
        options.append(Option(label, value))
    if len(options) < 3 or options[0].value != 0:
        raise BadInput("Give at least three options. The first is for never, with the value 0.")
    for number, (lower, higher) in enumerate(pairwise(options), 2):
        if higher.value <= lower.value:
            raise BadInput(f"Line {number} must have a higher value than the line before it.")
    if len({option.label for option in options}) < len(options):
        raise BadInput("Each option needs a label of its own.")
    return options


def in_words(support: float, unit: str) -> str:
    """As in "about twice a month"."""
    if unit != DAYS:
        if not 0 < support <= 0.25:
            return f"{percent(support)} of {unit}"
        return f"about 1 in {1 / support:,.0f} {unit}"
    if support > 0.93:
        return "about every day"
    for period, days in (("week", 7), ("month", 365 / 12), ("year", 365)):
        times = round(exact := support * days)
        if exact >= 1 - ROUGH and (abs(times - exact) <= ROUGH * max(exact, 1) or period == "year"):
            return f"about { {1: 'once', 2: 'twice'}.get(times, f'{times} times') } a {period}"
    return "less than once a year"
