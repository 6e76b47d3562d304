"""Writing a table as an Excel workbook (ECMA-376), in steps.

Its cells are plain values, which need little of the format. Libraries that write all of it take
ten times as long, or hold the whole sheet in memory.
"""

import math
import re
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from xml.sax.saxutils import escape, quoteattr

from crowdsite.analysis import Cell
from crowdsite.files.writers import COMPRESSION, Rows, batches, written_columns

MAX_ROWS = 1_048_576
MAX_CELL = 32_767
MAX_DIGITS = 15
MAX_SHEET_BYTES = 2**30
"""Well below the 2 GB from which a zip needs an extension that Excel is particular about."""
LONG_TEXTS = "Long texts"
LONG_TEXT_PART = 16_000
"""Fits a cell even if each character is one that Excel counts twice, as it does emoji."""
READ_BYTES = 2**22
NOT_FOR_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4})")
"""These are written as _x0000_, and so is an underscore that could be read as the start of one."""

XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main"'
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"
MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
SHEET_START = (
    f'{XML}<worksheet {MAIN}><sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    "</sheetView></sheetViews><sheetData>"
)
SHEET_END = "</sheetData></worksheet>"
FONT = '<sz val="11"/><name val="Calibri"/>'
STYLES = (
    f'{XML}<styleSheet {MAIN}><fonts count="2"><font>{FONT}</font><font><b/>{FONT}</font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="2"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    '<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
)
BOLD = ' s="1"'


def xlsx_chunks(name: str, header: Sequence[str], rows: Rows) -> Iterator[bytes]:
    """Rows past Excel's limit go on in a further sheet, and so does a text too long for a cell.

    The zip is finished on disk, so each batch's chunk is empty, and the bytes follow.
    """
    with tempfile.TemporaryFile() as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=COMPRESSION) as archive:
            book = _Book(archive)
            yield from book.add(name, header, rows)
            if book.long_texts:
                yield from book.add(LONG_TEXTS, ["sheet", "cell", "part", "text"], book.long_texts)
            book.finish()
        file.seek(0)
        yield from iter(partial(file.read, READ_BYTES), b"")


class _Book:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.sheets: list[str] = []
        self.long_texts: list[Sequence[Cell]] = []

    def add(self, name: str, header: Sequence[str], rows: Rows) -> Iterator[bytes]:
        """Rows under a header, on as many sheets as they need."""
        waiting = batches(rows)
        batch = next(waiting, [])
        for part in count(1):
            self.sheets.append(name if part == 1 else f"{name[:25]} ({part})")
            with self.archive.open(f"xl/worksheets/sheet{len(self.sheets)}.xml", "w") as sheet:
                size = sheet.write(SHEET_START.encode() + self._rows([header], 1, BOLD))
                written = 1
                while batch and written < MAX_ROWS and size < MAX_SHEET_BYTES:
                    fitting, rest = batch[: MAX_ROWS - written], batch[MAX_ROWS - written :]
                    size += sheet.write(self._rows(fitting, written + 1))
                    written += len(fitting)
                    batch = rest or next(waiting, [])
                    yield b""
                sheet.write(SHEET_END.encode())
            if not batch:
                return

    def _rows(self, rows: Sequence[Sequence[Cell]], first: int, style: str = "") -> bytes:
        letters = [_letters(column) for column in range(len(rows[0]))]
        cells = "".join(f'<c r="{each}{{0}}"{style}{{{n}}}' for n, each in enumerate(letters, 1))
        write = f'<row r="{{0}}">{cells}</row>'.format
        numbers = map(str, range(first, first + len(rows)))
        lines = list(map(write, numbers, *written_columns(rows, _cell)))
        for at, line in enumerate(lines):
            if len(line) > MAX_CELL // 2:
                places = (f"{each}{first + at}" for each in letters)
                lines[at] = write(first + at, *map(_cell, map(self._fitted, rows[at], places)))
        return "".join(lines).encode()

    def _fitted(self, cell: Cell, place: str) -> Cell:
        if not isinstance(cell, str) or len(cell.encode("utf-16-le")) <= 2 * MAX_CELL:
            return cell
        for part, start in enumerate(range(0, len(cell), LONG_TEXT_PART), 1):
            piece = cell[start : start + LONG_TEXT_PART]
            self.long_texts.append([self.sheets[-1], place, part, piece])
        return f"{cell[:LONG_TEXT_PART]}… [in full on the sheet “{LONG_TEXTS}”]"

    def finish(self) -> None:
        """Write the parts that say where the sheets are."""
        parts = {f"worksheets/sheet{n}.xml": "worksheet" for n, _ in enumerate(self.sheets, 1)}
        parts["styles.xml"] = "styles"
        sheets = "".join(
            f'<sheet name={quoteattr(name)} sheetId="{n}" r:id="rId{n}"/>'
            for n, name in enumerate(self.sheets, 1)
        )
        types = "".join(
            f'<Override PartName="/xl/{path}" ContentType="{MEDIA_TYPE}.{kind}+xml"/>'
            for path, kind in {"workbook.xml": "sheet.main", **parts}.items()
        )
        for path, content in {
            "[Content_Types].xml": f'{XML}<Types xmlns="{SCHEMAS}/package/2006/content-types">'
            '<Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
            "_rels/.rels": _relations({"xl/workbook.xml": "officeDocument"}),
            "xl/workbook.xml": f'{XML}<workbook {MAIN} xmlns:r="{RELATIONS}">'
            f"<bookViews><workbookView/></bookViews><sheets>{sheets}</sheets></workbook>",
            "xl/_rels/workbook.xml.rels": _relations(parts),
            "xl/styles.xml": STYLES,
        }.items():
            self.archive.writestr(path, content)


def _relations(parts: dict[str, str]) -> str:
    listed = "".join(
        f'<Relationship Id="rId{n}" Type="{RELATIONS}/{kind}" Target="{path}"/>'
        for n, (path, kind) in enumerate(parts.items(), 1)
    )
    namespace = f'xmlns="{SCHEMAS}/package/2006/relationships"'
    return f"{XML}<Relationships {namespace}>{listed}</Relationships>"


def _cell(cell: Cell) -> str:
    """What follows its address. A text is marked as one, so it is never taken for a formula."""
    if cell is None or cell == "":
        return "/>"
    if isinstance(cell, bool):
        return f' t="b"><v>{cell:d}</v></c>'
    is_short = isinstance(cell, int) and abs(cell) < 10**MAX_DIGITS
    if is_short or (isinstance(cell, float) and math.isfinite(cell)):
        return f"><v>{cell}</v></c>"
    text = escape(str(cell))
    if "_x" in text or not text.isprintable():
        text = NOT_FOR_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    space = ' xml:space="preserve"' if text != text.strip() else ""
    return f' t="inlineStr"><is><t{space}>{text}</t></is></c>'


def _letters(column: int) -> str:
    """A for 0, and AA for 26."""
    before, last = divmod(column, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)
