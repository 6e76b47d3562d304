"""What the kinds' simulators share: the `simulate` command's parts, and the demos' batches."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any, Protocol, TypeAlias

from crowdsite.engine.desk import A

Progress: TypeAlias = Callable[[int, int], None]
"""Told how much is done, and of how much."""
DEMO_BATCHES = 12
"""A demo's results are worked out after each batch, so that its charts have a history."""


def demo_batches(answers: Sequence[A]) -> Iterator[tuple[Sequence[A], dict[int, int]]]:
    """Each batch, with the participant number of every simulated person."""
    numbers = {person: n for n, person in enumerate(dict.fromkeys(a.person for a in answers), 1)}
    size = ceil(len(answers) / DEMO_BATCHES) or 1
    for start in range(0, len(answers), size):
        yield answers[start : start + size], numbers


@dataclass(frozen=True)
class Outcome:
    """The result of some runs, in each form that the command can show."""

    data: Mapping[str, Any]
    """What `--json` prints."""
    title: str
    note: str
    """One or two sentences on what was simulated, shown under the table."""
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    x_label: str
    y_label: str
    curves: Mapping[str, Sequence[tuple[float, float]]]


class Simulator(Protocol):
    """A module with these names. The command adds the flags that all kinds share."""

    HELP: str
    DEFAULT_STRATEGY: str

    @property
    def STRATEGIES(self) -> Sequence[str]: ...

    def add_arguments(self, parser: ArgumentParser) -> None: ...

    def run(self, options: Namespace, progress: Progress) -> Outcome:
        """Do the runs, or raise `BadInput`."""


def whole_number(low: int, high: int) -> Callable[[str], int]:
    """An argparse type."""

    def parse(text: str) -> int:
        if not (text.isascii() and text.isdigit() and low <= int(text) <= high):
            raise ArgumentTypeError(f"{text!r} is not a whole number from {low} to {high:,}")
        return int(text)

    return parse


def add_count(
    parser: ArgumentParser, flag: str, low: int, high: int, default: int | None, help: str | None
) -> None:
    parser.add_argument(flag, type=whole_number(low, high), default=default, metavar="N", help=help)


def share(text: str) -> float:
    """An argparse type."""
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number from 0 to 1, such as 0.25")
