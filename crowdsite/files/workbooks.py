"""Reading xlsx, ods and xls workbooks, in a process of their own.

Calamine lays a sheet out in memory before its size can be asked, and aborts the process where
that fails. A file of 5 kB with one cell in the far corner would take the site down with it.
"""

import datetime
import io
import math
import os
import sys
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import cast
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetVisibleEnum,
)

from crowdsite.files.errors import BadInput
from crowdsite.files.layouts import known_names
from crowdsite.files.number_formats import as_shown
from crowdsite.files.sheets import HEADER_WITHIN, Row, Sheet, within_limits
from crowdsite.files.text import check_size, clean
from crowdsite.server.children import Child

ZIP = b"PK\x03\x04"
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
MAX_MEMORY = 2**30
MAX_SECONDS = 60


def is_workbook(data: bytes) -> bool:
    return data.startswith((ZIP, OLD_OFFICE))


def workbook_sheet(data: bytes, name: str, tab: str) -> Sheet:
    with closing(Child(_confine)) as child:
        child.start()  # A failure to start is not the file's fault.
        try:
            return child.call(_read, data, name, clean(tab), seconds=MAX_SECONDS)
        except BadInput:
            raise
        except PasswordError as error:
            raise BadInput(f"{name} has a password. Save a copy without one.") from error
        except (CalamineError, ParseError, zipfile.BadZipFile) as error:
            causes = "is damaged, is not a workbook, or spans too large a range"
            raise BadInput(f"{name} {causes}. Save the list as xlsx or CSV.") from error
        except Exception as error:
            raise BadInput(
                f"{name} is damaged, or its cells span too large a range. Delete any stray cells "
                "far from the list, or save it as CSV."
            ) from error


def _confine() -> None:
    # Calamine's last words may quote the file, which no log may.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    if sys.platform != "win32":
        import resource

        with suppress(ValueError):  # macOS, or a lower limit that is already in force
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _read(data: bytes, name: str, tab: str) -> Sheet:
    if data.startswith(ZIP):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(part.file_size for part in archive.infolist()), f"Unpacked, {name}")
            data = as_shown(archive) or data
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets, promise = {}, {}
    for listed in book.sheets_metadata:
        sheet = book.get_sheet_by_name(listed.name, load_merged_cells=False)
        if sheet.start and (opening := list(islice(_rows(sheet, name), HEADER_WITHIN))):
            # A cover sheet often comes first, so the list is where a header or most rows are.
            named = any(len(known_names(row.cells)) > 1 for row in opening)
            visible = listed.visible == SheetVisibleEnum.Visible
            sheets[clean(listed.name)] = sheet
            promise[clean(listed.name)] = (visible, math.inf if named else sheet.height)
    if not sheets:
        raise BadInput(f"{name} is empty.")
    tab = tab or max(promise, key=promise.__getitem__)
    if tab not in sheets:
        raise BadInput(f"{name} has no sheet “{tab}” with data. It has: {', '.join(sheets)}.")
    return Sheet(name, within_limits(_rows(sheets[tab], name), name), tuple(sheets), tab)


def _rows(sheet: CalamineSheet, name: str) -> Iterator[Row]:
    size = 0
    rows = cast(Iterator[list[object]], sheet.iter_rows(preserve_errors=True))
    for line, values in enumerate(rows, 1):
        if any(cells := [clean(_shown(value)).strip() for value in values]):
            # One stored string can fill any number of cells.
            size += sum(map(len, cells))
            check_size(size, f"Unpacked, {name}")
            yield Row(line, cells)


def _shown(value: object) -> str:
    match value:
        case bool():
            return str(value).upper()
        case float():
            # Spreadsheets show 15 digits, which hides the error in 0.1 + 0.2.
            return str(int(value)) if value.is_integer() and abs(value) < 2**53 else f"{value:.15g}"
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
        case CellError():
            return value.value
    return str(value)
