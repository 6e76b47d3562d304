"""Reading delimited text as rows of cells."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from crowdsite.files.errors import BadInput
from crowdsite.files.layouts import known_names
from crowdsite.files.references.columns import is_web_of_science
from crowdsite.files.sheets import HEADER_WITHIN, MAX_COLUMNS, Row
from crowdsite.files.text import MAX_MEGABYTES, decode, lines, read_bytes

DELIMITERS = "\t;,|"
ONE_COLUMN = ""
OPENING_CHARACTERS = 200_000
OPENING_ROWS = 200
"""How much of a file is tried with each delimiter."""
EXCEL_HINT = re.compile(r"sep=([\t;,|])$", re.MULTILINE | re.IGNORECASE)

# A text past its own limit is a problem with one row, and should not stop the reading.
csv.field_size_limit(MAX_MEGABYTES * 2**20)


def plain_rows(text: str) -> Iterator[Row]:
    """One cell a line, whatever it holds."""
    for number, line in enumerate(lines(text), 1):
        if cell := line.strip():
            yield Row(number, [cell])


def split_rows(text: str, delimiter: str, name: str) -> Iterator[Row]:
    """The rows that hold something, each with the line that it starts on."""
    if hint := EXCEL_HINT.match(text):
        text = text[hint.end() :]
    if delimiter == "\t" and is_web_of_science(text[:2000].partition("\n")[0].split("\t")):
        # It quotes nothing, so a mark that opens a title must not reach into the next cells.
        text = re.sub(r'(?<=\t)"([^"\t\n]*)(?=[\t\n])', r'"""\1"', text)
    loose = delimiter in ("\t", ONE_COLUMN)
    for line, cells in _loose_rows(text, delimiter) if loose else _csv_rows(text, delimiter, name):
        if any(stripped := [cell.strip() for cell in cells]):
            yield Row(line, stripped)


def _csv_rows(text: str, delimiter: str, name: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"{name}, line {line}: check the quotation marks ({error}).") from error


def _loose_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Cells as a spreadsheet copies them: quotation marks count only around a whole cell.

    The csv module would refuse `"Why me?" A survey`, or drop its marks.
    """
    ends = f"{delimiter}\n"
    cell = re.compile(rf'(?: *+"((?:[^"]++|"")*+)" *+|([^{ends}]*))([{ends}]|\Z)')
    line = 1
    cells: list[str] = []
    for match in cell.finditer(text):
        quoted, bare, end = match.groups()
        cells.append(bare if quoted is None else quoted.replace('""', '"'))
        if end in ("\n", "") or len(cells) > MAX_COLUMNS:
            yield line, cells
            line += 1 + "".join(cells).count("\n")
            cells = []


def find_delimiter(text: str, candidates: str) -> str:
    """The delimiter that reveals a header, or else the candidate that gives rows of one width."""
    opening = text[:OPENING_CHARACTERS]
    if hint := EXCEL_HINT.match(opening):
        return hint[1]
    names, evenness = {}, {}
    for delimiter in DELIMITERS:
        rows = _opening_rows(opening, delimiter)
        names[delimiter] = max(map(len, map(known_names, rows[:HEADER_WITHIN])), default=0)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        evenness[delimiter] = max(widths.values(), default=0) / len(rows) if rows else 1
    even = [delimiter for delimiter in DELIMITERS if evenness[delimiter] > 0.5]
    if names[best := max([*candidates, *even], key=names.__getitem__)] > 1:
        return best
    if any(known_names(row.cells) for row in islice(plain_rows(opening), 1)):
        return ONE_COLUMN
    # A comma or semicolon that always has a space after it is punctuation, as in `Smith, John`.
    separators = [
        delimiter
        for delimiter in even
        if delimiter in candidates
        and (delimiter not in ",;" or re.search(f'{delimiter}(?! [^"])', opening))
    ]
    return max(separators, key=evenness.__getitem__, default=ONE_COLUMN)


def _opening_rows(opening: str, delimiter: str) -> list[list[str]]:
    """Read loosely, so that a stray quotation mark is reported as such by the full reading."""
    rows = ([cell.strip() for cell in cells] for _, cells in _loose_rows(opening, delimiter))
    return list(islice(filter(any, rows), OPENING_ROWS))


def read_columns(path: Path, columns: Sequence[str]) -> Iterator[Row]:
    """The named columns of a file with a header, in the order asked for."""
    # The cells are names to match, so two that look the same must be the same.
    text = unicodedata.normalize("NFC", decode(read_bytes(path), str(path))).replace("\xa0", " ")
    for delimiter in DELIMITERS:
        for cells in _opening_rows(text[:OPENING_CHARACTERS], delimiter)[:HEADER_WITHIN]:
            header = [cell.casefold() for cell in cells]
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
    if not any([cell.casefold() for cell in row.cells] == header for row in rows):
        raise BadInput(f"{name}: check the quotation marks in and above the header.")
    for line, cells in rows:
        if len(cells) <= last or any(cells[width:]):
            raise BadInput(f"{name}, line {line}: {len(cells)} cells, but the header has {width}.")
        yield Row(line, [cells[place] for place in places])
