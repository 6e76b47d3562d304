"""Writing exports as CSV and zip, in steps.

A file comes as one chunk of bytes for each batch of rows, so its reader can tell how far it is.
"""

import csv
import io
import re
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from types import NoneType
from typing import Any, TypeVar

from crowdsite.analysis import Cell
from crowdsite.files.errors import BadInput
from crowdsite.files.text import MAX_MEGABYTES

T = TypeVar("T")
Rows = Iterable[Sequence[Cell]]

BOM = "\ufeff"
BATCH = 500
COMPRESSION = 3
"""The highest of zlib's quick levels."""
NEEDS_ESCAPE = re.compile(r"['\t\r\n\ufeff]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")
"""The last four are the full-width signs, which East Asian Excel also takes for a formula."""
ESCAPE_NOTE = (
    "In the CSV files, an apostrophe (') is put before any text that a spreadsheet could take for "
    "a formula (such as text that starts with =, +, -, @, a tab or a line break), and before any "
    "text that starts with an apostrophe. To get the exact text back, remove the first character "
    "of each cell that starts with an apostrophe; numbers such as -3 are never changed."
)

csv.field_size_limit(MAX_MEGABYTES * 2**20)


def escape(text: str) -> str:
    return f"'{text}" if NEEDS_ESCAPE.match(text) else text


def unescape(text: str) -> str:
    return text.removeprefix("'")


def batches(rows: Iterable[T]) -> Iterator[list[T]]:
    rows = iter(rows)
    while batch := list(islice(rows, BATCH)):
        yield batch


def written_columns(rows: Rows, write: Callable[[Cell], str]) -> Iterator[Iterable[str]]:
    """A column repeats few values, so each is written once."""
    for column in zip(*rows, strict=True):
        if len(set(map(type, column)) - {NoneType}) > 1:  # A set takes True, 1 and 1.0 for one.
            yield map(write, column)
        else:
            yield map({cell: write(cell) for cell in set(column)}.__getitem__, column)


def csv_chunks(header: Sequence[str], rows: Rows, bom: bool = True) -> Iterator[bytes]:
    """UTF-8, which Excel recognises only by a byte-order mark.

    The bytes are those of `csv.writer`, which takes several times as long over long texts.
    """
    yield _csv_lines([header]).encode("utf-8-sig" if bom else "utf-8")
    for batch in batches(rows):
        yield _csv_lines(batch).encode()


def _csv_lines(rows: Rows) -> str:
    lines = map(",".join, zip(*written_columns(rows, _csv_cell), strict=True))
    return "\r\n".join([line or '""' for line in lines]) + "\r\n"  # A blank line is no row.


def _csv_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        text = escape(cell)
        needs_quotes = "," in text or '"' in text or "\n" in text or "\r" in text
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return "" if cell is None else str(cell)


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


def zip_chunks(members: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, chunks in members:
            info: Any = zipfile.ZipInfo(name, time.localtime()[:6])
            # The level has a public name only from Python 3.13, which keeps this one too.
            info.compress_type, info._compresslevel = zipfile.ZIP_DEFLATED, COMPRESSION
            # A member's size is not known in advance, and may pass 2 GB.
            with archive.open(info, "w", force_zip64=True) as member:
                for chunk in chunks:
                    member.write(chunk)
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
