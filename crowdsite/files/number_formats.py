"""Keeping the leading zeros and percentages that a workbook shows, which calamine drops.

Such cells are rewritten as text before calamine reads them. One that does not match stays a number.
"""

import io
import re
from collections.abc import Callable
from functools import partial
from xml.etree import ElementTree
from zipfile import ZipFile

BUILT_IN = {"9": "0%", "10": "0.00%"}
PADDED = re.compile(r"0{2,30}")
PERCENT = re.compile(r"0(?:\.(0{1,15}))?%")
XLSX_CELL = re.compile(rb'<c (r="\w+") s="(\d+)"(?: t="n")?><v>(-?\d+(?:\.\d+)?(?:[Ee]-\d+)?)</v>')
ODS_CELL = re.compile(
    rb'office:value-type="(?:float|percentage)" office:value="[^"<]*"'
    rb"(?=[^<>]{0,200}>\s*<text:p>(?:0\d+|[^<]{1,30}%)</text:p>)"
)


def as_shown(archive: ZipFile) -> bytes | None:
    """The workbook with those cells as text, or None where it can have none."""
    names = archive.namelist()
    rewrite: Callable[[bytes], bytes]
    if "xl/styles.xml" in names and (formats := _formats(archive.read("xl/styles.xml"))):
        part, rewrite = "xl/worksheets/", partial(XLSX_CELL.sub, partial(_as_text, formats))
    elif "content.xml" in names:
        part, rewrite = "content.xml", partial(ODS_CELL.sub, b'office:value-type="string"')
    else:
        return None
    copy = io.BytesIO()
    with ZipFile(copy, "w") as target:
        for name in dict.fromkeys(names):
            data = archive.read(name)
            target.writestr(name, rewrite(data) if name.startswith(part) else data)
    return copy.getvalue()


def _formats(styles: bytes) -> dict[int, str]:
    """The padded and percent formats, by the number of the cell style that has them."""
    root = ElementTree.fromstring(styles)
    codes = BUILT_IN | {
        code.get("numFmtId", ""): code.get("formatCode", "")
        for code in root.iterfind("{*}numFmts/*")
    }
    used = (codes.get(style.get("numFmtId", ""), "") for style in root.iterfind("{*}cellXfs/*"))
    return {
        number: code
        for number, code in enumerate(used)
        if PADDED.fullmatch(code) or PERCENT.fullmatch(code)
    }


def _as_text(formats: dict[int, str], cell: re.Match[bytes]) -> bytes:
    code, value = formats.get(int(cell[2]), ""), cell[3].decode()
    if percent := PERCENT.fullmatch(code):
        shown = f"{float(value):.{len(percent[1] or '')}%}"
    elif code and value.isdigit():
        shown = value.zfill(len(code))
    else:
        return cell[0]
    return b'<c %b t="str"><v>%b</v>' % (cell[1], shown.encode())
