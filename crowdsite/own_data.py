"""Checking the rows that a researcher hands to an engine from Python. Free of Django."""

from collections.abc import Collection, Iterable, Iterator
from numbers import Real
from typing import Any

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput


class OwnRow:
    def __init__(self, number: int, cells: Plain) -> None:
        self.place, self._cells = f"Row {number}", cells

    def get(self, column: str) -> Any:
        """None for an empty cell, which pandas gives as NaN."""
        value = self._cells.get(column)
        return None if isinstance(value, str | float) and (value == "" or value != value) else value

    def need(self, column: str) -> Any:
        if (value := self.get(column)) is None:
            raise BadInput(f"{self.place} has no {column}.")
        return value

    def number(self, column: str, low: float, high: float) -> float:
        value = self.need(column)
        if (
            isinstance(value, bool)
            or not isinstance(value, Real)
            or not low <= float(value) <= high
        ):
            raise BadInput(
                f"{self.place}: {column} must be a number from {low} to {high}, not {value!r}."
            )
        return float(value)


def own_rows(rows: Iterable[Plain]) -> Iterator[OwnRow]:
    for number, cells in enumerate(rows, 1):
        if not hasattr(cells, "get"):
            raise BadInput('Give each row as a dict. For a data frame, use .to_dict("records").')
        yield OwnRow(number, cells)


def one_of(name: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise BadInput(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}.")
