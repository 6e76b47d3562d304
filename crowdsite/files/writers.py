"""Writing exports as CSV, xlsx and zip, a row at a time."""

import codecs
import csv
import io
import math
import re
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import IO, Any

import xlsxwriter
from xlsxwriter.utility import xl_rowcol_to_cell

from crowdsite.analysis import Cell
from crowdsite.files.errors import BadInput
from crowdsite.files.text import MAX_MEGABYTES

Rows = Iterable[Sequence[Cell]]

BOM = "\ufeff"
CHUNK = 2**16
NEEDS_ESCAPE = re.compile(r"['\t\r\n\ufeff]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
"""The last four are the full-width signs, which East Asian Excel also takes for a formula."""
ESCAPE_NOTE = (
    "In the CSV files, an apostrophe (') is put before any text that a spreadsheet could take for "
    "a formula (such as text that starts with =, +, -, @, a tab or a line break), and before any "
    "text that starts with an apostrophe. To get the exact text back, remove the first character "
    "of each cell that starts with an apostrophe; numbers such as -3 are never changed."
)

EXCEL_ROWS = 1_048_576
EXCEL_CELL = 32_767
EXCEL_DIGITS = 15
LONG_TEXTS = "Long texts"
LONG_TEXT_PART = 16_000
"""Fits a cell even if each character is one that Excel counts twice, as it does emoji."""

csv.field_size_limit(MAX_MEGABYTES * 2**20)


def escape(text: str) -> str:
    return f"'{text}" if NEEDS_ESCAPE.match(text) else text


def unescape(text: str) -> str:
    return text.removeprefix("'")


def csv_chunks(header: Sequence[str], rows: Rows, bom: bool = True) -> Iterator[bytes]:
    """UTF-8, which Excel recognises only by a byte-order mark."""
    pipe = _Pipe()
    writer = csv.writer(codecs.getwriter("utf-8-sig" if bom else "utf-8")(pipe))
    for row in chain([header], rows):
        writer.writerow(map(_csv_cell, row))
        if len(pipe.written) >= CHUNK:
            yield pipe.drain()
    yield pipe.drain()


def _csv_cell(cell: Cell) -> Cell:
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return escape(cell) if isinstance(cell, str) else cell


def csv_rows(lines: Iterable[str]) -> Iterator[dict[str, str]]:
    """Read back what `csv_chunks` wrote, from a file opened with `newline=""`."""
    rest = iter(lines)
    reader = csv.reader(chain([next(rest, "").removeprefix(BOM)], rest), strict=True)
    try:
        header = [unescape(name) for name in next(reader)]
        for cells in filter(None, reader):
            if len(cells) != len(header):
                raise csv.Error(f"{len(cells)} cells, but the header has {len(header)}")
            yield dict(zip(header, map(unescape, cells), strict=True))
    except csv.Error as error:
        raise BadInput(f"Line {reader.line_num} of the CSV file is damaged: {error}.") from error


def write_xlsx(file: IO[bytes], sheets: Mapping[str, tuple[Sequence[str], Rows]]) -> None:
    """Rows past Excel's limit go on in a further sheet, and so does a text too long for a cell."""
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        long_texts = _Table(book, LONG_TEXTS, ["sheet", "cell", "part", "text"], None)
        for name, (header, rows) in sheets.items():
            table = _Table(book, name, header, long_texts)
            table.start_sheet()
            for row in rows:
                table.append(row)


class _Table:
    """Rows under a header, on as many sheets as they need."""

    def __init__(
        self, book: Any, name: str, header: Sequence[str], long_texts: "_Table | None"
    ) -> None:
        self.book, self.name, self.header, self.long_texts = book, name, header, long_texts
        self.sheet_count = 0
        self.next_row = EXCEL_ROWS

    def start_sheet(self) -> None:
        self.sheet_count += 1
        name = self.name if self.sheet_count == 1 else f"{self.name[:25]} ({self.sheet_count})"
        self.sheet = self.book.add_worksheet(name)
        self.sheet.freeze_panes(1, 0)
        self.sheet.set_row(0, None, self.book.add_format({"bold": True}))
        self.next_row = 0
        self.append(self.header)

    def append(self, cells: Sequence[Cell]) -> None:
        if self.next_row == EXCEL_ROWS:
            self.start_sheet()
        for column, cell in enumerate(cells):
            if cell is not None and cell != "" and self._write(self.next_row, column, cell):
                raise ValueError(f"Column {column + 1} of {self.name} does not fit in a workbook.")
        self.next_row += 1

    def _write(self, row: int, column: int, cell: str | float) -> Any:
        """XlsxWriter's status, which is 0 if all of the cell was written."""
        if isinstance(cell, bool):
            return self.sheet.write_boolean(row, column, cell)
        if isinstance(cell, int) and abs(cell) < 10**EXCEL_DIGITS:
            return self.sheet.write_number(row, column, cell)
        if isinstance(cell, float) and math.isfinite(cell):
            return self.sheet.write_number(row, column, cell)
        text = str(cell)
        if self.long_texts and len(text.encode("utf-16-le")) > 2 * EXCEL_CELL:
            for part, start in enumerate(range(0, len(text), LONG_TEXT_PART), 1):
                piece = text[start : start + LONG_TEXT_PART]
                self.long_texts.append(
                    [self.sheet.name, xl_rowcol_to_cell(row, column), part, piece]
                )
            text = f"{text[:LONG_TEXT_PART]}… [in full on the sheet “{LONG_TEXTS}”]"
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and copy it in unescaped.
            return self.sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        return self.sheet.write_string(row, column, text)


def zip_chunks(members: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, chunks in members:
            info = zipfile.ZipInfo(name, time.localtime()[:6])
            info.compress_type = zipfile.ZIP_DEFLATED
            # A member's size is not known in advance, and may pass 2 GB.
            with archive.open(info, "w", force_zip64=True) as member:
                for chunk in chunks:
                    member.write(chunk)
                    if len(pipe.written) >= CHUNK:
                        yield pipe.drain()
    yield pipe.drain()


class _Pipe(io.RawIOBase):
    """A file that cannot seek, so that zipfile never goes back to bytes that were sent."""

    def __init__(self) -> None:
        self.written = bytearray()

    def write(self, data: Any) -> int:
        self.written += data
        return len(data)

    def drain(self) -> bytes:
        written, self.written = self.written, bytearray()
        return bytes(written)
