"""What every format of list is read into: rows of cells."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from crowdsite.files.errors import BadInput

MAX_ITEMS = 200_000
MAX_COLUMNS = 500
MAX_CELLS = 10_000_000
"""Empty cells cost memory but few bytes, so the size of a file does not bound them."""
HEADER_WITHIN = 20
"""How many rows of titles and notes may stand above a header."""

RisRecord = dict[str, str | list[str]]
"""Each tag with its value, or with its values where the tag repeats."""


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    """The rows that hold something. Records get a header as row 0, and record n is row n."""

    name: str
    rows: list[Row]
    tabs: tuple[str, ...] = ()
    tab: str = ""
    records: Sequence[RisRecord] = ()
    format: str = ""
    """That of the records."""
    source: str = ""
    """The database that the records name."""
    faults: Mapping[int, str] = field(default_factory=dict)
    """Why a record could not be read."""
    encoding: str = ""
    """Empty where the file is Unicode."""

    @cached_property
    def width(self) -> int:
        """The number of columns, without empty ones at the right."""
        width = 0
        for row in self.rows:
            while any(row.cells[width:]):
                width += 1
        return width


def within_limits(rows: Iterable[Row], name: str) -> list[Row]:
    """Collect the rows, and stop at the first one that is past a limit."""
    kept: list[Row] = []
    width = 0
    for row in rows:
        kept.append(row)
        width = max(width, len(row.cells))
        check_count(len(kept) - HEADER_WITHIN, name)
        if width > MAX_COLUMNS:
            raise BadInput(f"{name}, row {row.line}: more than the limit of {MAX_COLUMNS} columns.")
        if width * len(kept) > MAX_CELLS:
            raise BadInput(f"{name} has more than {MAX_CELLS:,} cells. Delete some columns.")
    if not kept:
        raise BadInput(f"{name} is empty.")
    return kept


def check_count(items: int, name: str) -> None:
    if items > MAX_ITEMS:
        raise BadInput(f"{name} has more than the limit of {MAX_ITEMS:,} items.")
