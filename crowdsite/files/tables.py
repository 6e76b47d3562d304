"""Reading delimited text as rows of cells."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from crowdsite.files.errors import BadInput
from crowdsite.files.text import decode, read_bytes

DELIMITERS = ",;\t|"
HEADER_WITHIN = 20
"""How many rows of titles and notes may stand above a header."""


class Row(NamedTuple):
    line: int
    cells: list[str]


def split_rows(text: str, delimiter: str, name: str) -> Iterator[Row]:
    """The rows that hold something, each with the line that it starts on."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield Row(line, stripped)
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"{name}, line {line}: check the quotation marks ({error}).") from error


def read_columns(path: Path, columns: Sequence[str]) -> Iterator[Row]:
    """The named columns of a file with a header, in the order asked for."""
    text = decode(read_bytes(path), str(path))
    for delimiter in DELIMITERS:
        opening = csv.reader(io.StringIO(text[:20_000], newline=None), delimiter=delimiter)
        for cells in islice(opening, HEADER_WITHIN):
            header = [cell.strip().casefold() for cell in cells]
            if set(columns) <= set(header):
                rows = split_rows(text, delimiter, str(path))
                return _below_header(rows, header, columns, str(path))
    raise BadInput(f"{path} needs a header row with the columns {', '.join(columns)}.")


def _below_header(
    rows: Iterator[Row], header: list[str], columns: Sequence[str], name: str
) -> Iterator[Row]:
    if twice := [column for column in columns if header.count(column) > 1]:
        raise BadInput(f"{name} has two columns named {twice[0]}.")
    places = [header.index(column) for column in columns]
    last, width = max(places), len(header)
    next(row for row in rows if [cell.casefold() for cell in row.cells] == header)
    for line, cells in rows:
        if len(cells) <= last or any(cells[width:]):
            raise BadInput(f"{name}, line {line}: {len(cells)} cells, but the header has {width}.")
        yield Row(line, [cells[place] for place in places])
