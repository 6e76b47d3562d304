"""Reading a researcher's list of items or terms: first as a sheet, then by a layout."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from statistics import mode
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import quote

from crowdsite.files import layouts, ris, sheets, tables, workbooks
from crowdsite.files.errors import BadInput
from crowdsite.files.items import LINK, MAX_TITLE, ItemContent, too_long
from crowdsite.files.layouts import ITEM_ROLES, TERM_ROLES, TERM_SIDES, Layout, guess_layout
from crowdsite.files.sheets import MAX_CELLS, MAX_ITEMS, RisRecord, Row, Sheet
from crowdsite.files.text import check_size, clean, decode

__all__ = ["ITEM_ROLES", "MAX_ITEMS", "TERM_ROLES", "Layout", "Row", "Sheet", "guess_layout"]

MAX_TERM = 80
MAX_LINES = 3_000_000
"""Empty lines are no items, but take time. A spreadsheet can save a million of them."""

ITEM_KEYS = tuple(ItemContent.model_fields)
ONE_COLUMN_EACH = ("id", "title", "link", "term", "role")
FRAME = re.compile(r"```\w*|(?:grand )?totals?:?\t[-\d\t.,% ]+", re.IGNORECASE)
DOI = re.compile(r"(?:doi: *)?(10\.\d{4,9}/\S+)", re.IGNORECASE)
OTHER_FORMATS = {
    "PubMed's own format": r"PMID- ",
    "Web of Science's own format": r"FN .*\nVR ",
    "BibTeX": r"@\w+\{",
    "EndNote's own format": r"%0 ",
    "HTML or XML": r"(?i)<(\?xml|!doctype|html|table)",
    "JSON": r'(\[\s*)?\{\s*"',
    "PDF": r"%PDF-",
    "RTF": r"\{\\rtf",
}
"""How they start. Each would otherwise pass for a list with one item a line."""


class ItemRow(NamedTuple):
    line: int
    id: str
    title: str
    text: str
    link: str
    fields: dict[str, str]
    columns: dict[str, str]
    ris: RisRecord | None


class TermRow(NamedTuple):
    line: int
    text: str
    synonyms: tuple[str, ...]
    role: str


class Problem(NamedTuple):
    line: int
    message: str
    blocking: bool


class Duplicate(NamedTuple):
    line: int
    first_line: int


Entry = TypeVar("Entry", ItemRow, TermRow)


@dataclass
class Reading(Generic[Entry]):
    """Each row but the header is an entry, is skipped, or has a blocking problem."""

    columns: list[str]
    skipped: list[Row]
    entries: list[Entry] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    duplicates: list[Duplicate] = field(default_factory=list)


def read_sheet(data: bytes, name: str, tab: str = "") -> Sheet:
    """The rows of a file. Of a workbook, those of the sheet `tab`, or of the likeliest one."""
    name = clean(name)
    check_size(len(data), name)
    if workbooks.is_workbook(data):
        return workbooks.workbook_sheet(data, name, tab)
    return _text_sheet(decode(data, name), name)


def pasted_sheet(text: str) -> Sheet:
    name = "The pasted list"
    check_size(len(text), name)
    return _text_sheet(clean(text), name)


def _text_sheet(text: str, name: str) -> Sheet:
    for other, start in OTHER_FORMATS.items():
        if re.match(start, text[:1000].lstrip()):
            raise BadInput(f"{name} is in {other}. Save it as RIS, CSV or xlsx.")
    if sum(map(text.count, tables.DELIMITERS + "\n")) > 2 * MAX_CELLS:
        raise BadInput(f"{name} has more than the limit of {MAX_CELLS:,} cells.")
    if ris.is_ris(text) or name.lower().endswith(".ris"):
        return ris.ris_sheet(text, name)
    if text.count("\n") > MAX_LINES:
        raise BadInput(f"{name} is past the limits of {MAX_ITEMS:,} items and {MAX_LINES:,} lines.")
    is_table = name.lower().endswith((".csv", ".tsv"))
    delimiter = tables.find_delimiter(text, tables.DELIMITERS if is_table else "\t")
    rows = (
        tables.split_rows(text, delimiter, name)
        if delimiter or is_table
        else tables.plain_rows(text)
    )
    return Sheet(name, sheets.within_limits(rows, name))


def read_items(sheet: Sheet, layout: Layout) -> Reading[ItemRow]:
    reading: Reading[ItemRow] = Reading(*_heading(sheet, layout, ITEM_ROLES))
    first_lines: dict[bytes, int] = {}
    contents_by_id: dict[str, tuple[bytes, int]] = {}
    for row in _body(sheet, layout, reading):
        record = sheet.records[row.line - 1] if sheet.records and row.line else None
        item, bad_link = _item(row, layout.roles, reading.columns, record)
        content = fingerprint(item)
        try:
            ItemContent.of({name: getattr(item, name) for name in ITEM_KEYS})
            first_content, first_line = contents_by_id.setdefault(item.id, (content, row.line))
            if item.id and first_content != content:
                raise BadInput(f"The id “{item.id}” belongs to another item, in row {first_line}.")
        except BadInput as error:
            reading.problems.append(Problem(row.line, str(error), blocking=True))
            continue
        if bad_link:
            message = "The link is not an http or https address, so participants get no link."
            reading.problems.append(Problem(row.line, message, blocking=False))
        _add(reading, item, first_lines.setdefault(content, row.line))
    return reading


def _item(
    row: Row, roles: tuple[str, ...], names: list[str], record: RisRecord | None
) -> tuple[ItemRow, bool]:
    """The item, and whether its link had to be left out."""
    cells = list(zip(names, roles, row.cells, strict=True))
    by_role = dict(zip(roles, row.cells, strict=True))
    link = by_role.get("link", "")
    if doi := DOI.fullmatch(link):
        link = "https://doi.org/" + quote(doi[1], safe="/():;")
    bad_link = bool(link) and not LINK.fullmatch(link)
    item = ItemRow(
        line=row.line,
        id=by_role.get("id", ""),
        title=by_role.get("title", ""),
        text="\n\n".join(cell for _, role, cell in cells if role == "text" and cell),
        link="" if bad_link else link,
        fields={name: cell for name, role, cell in cells if role == "field" and cell},
        columns={name: cell for name, role, cell in cells if role != "ignore"},
        ris=record,
    )
    return item, bad_link


def fingerprint(item: ItemRow | ItemContent) -> bytes:
    """A digest of what participants judge. Two databases give one abstract different links."""
    parts = (item.title, item.text or item.link, *item.fields.values())
    return hashlib.sha256("\0".join(map(folded, parts)).encode()).digest()


def read_terms(sheet: Sheet, layout: Layout) -> Reading[TermRow]:
    reading: Reading[TermRow] = Reading(*_heading(sheet, layout, TERM_ROLES))
    first_lines: dict[str, int] = {}
    owners: dict[str, TermRow] = {}
    for line, cells in _body(sheet, layout, reading):
        by_role = dict(zip(layout.roles, cells, strict=True))
        text, side = spaced(by_role.get("term", "")), folded(by_role.get("role", ""))
        wordings = {folded(text): text}
        for role, cell in zip(layout.roles, cells, strict=True):
            for synonym in re.split("[,;|\n]", cell) if role == "synonyms" else ():
                wordings.setdefault(folded(synonym), spaced(synonym))
        synonyms = tuple(wording for wording in wordings.values() if wording not in ("", text))
        term = TermRow(line, text, synonyms, TERM_SIDES.get(side, ""))
        if fault := _term_fault(term, owners):
            reading.problems.append(Problem(line, fault, blocking=True))
            continue
        owners.update({key: term for key in wordings if key and key not in owners})
        _add(reading, term, first_lines.setdefault(folded(text), line))
    return reading


def _term_fault(term: TermRow, owners: Mapping[str, TermRow]) -> str:
    if not term.text:
        return "It has no term."
    if not term.role:
        return "The role must be condition, outcome or either."
    for wording in (term.text, *term.synonyms):
        owner = owners.get(folded(wording))
        if owner and folded(owner.text) != folded(term.text):
            return f"“{wording}” already stands for “{owner.text}”, in row {owner.line}."
    long = next((each for each in (term.text, *term.synonyms) if len(each) > MAX_TERM), "")
    return long and too_long("term" if long == term.text else "synonym", long, MAX_TERM)


def _heading(sheet: Sheet, layout: Layout, roles: Mapping[str, str]) -> tuple[list[str], list[Row]]:
    """The columns' names, made distinct, and the rows above the header."""
    layouts.check_header(sheet, layout.header)
    if len(layout.roles) != sheet.width or not set(layout.roles) <= roles.keys():
        raise BadInput(f"Choose a role for each of the {sheet.width} columns of {sheet.name}.")
    header = [] if layout.header is None else sheet.rows[layout.header].cells[: sheet.width]
    names: dict[str, None] = {}
    for number, cell in enumerate(header + [""] * (sheet.width - len(header)), 1):
        name = stem = spaced(cell)[:MAX_TITLE] or f"Column {number}"
        copies = count(2)
        while name in names:
            name = f"{stem} ({next(copies)})"
        names[name] = None
    return list(names), sheet.rows[: layout.header or 0]


def _body(sheet: Sheet, layout: Layout, reading: Reading[Entry]) -> Iterator[Row]:
    """The rows below the header, each as wide as the sheet."""
    rows = sheet.rows if layout.header is None else sheet.rows[layout.header + 1 :]
    header = [] if layout.header is None else sheet.rows[layout.header].cells
    sheets.check_count(len(rows), sheet.name)
    if twice := [role for role in ONE_COLUMN_EACH if layout.roles.count(role) > 1]:
        message = f"Only one column can be the {twice[0]}."
        reading.problems.extend(Problem(row.line, message, blocking=True) for row in rows)
        return
    usual = mode(len(row.cells) for row in rows) if rows else 0
    width = len(header) or usual
    for row in rows:
        repeats_header = width > 1 and row.cells == header  # as where two exports were joined
        if repeats_header or ((row is rows[0] or row is rows[-1]) and _frames_list(row)):
            reading.skipped.append(row)
            continue
        spills = any(row.cells[width:])
        if spills or not min(width, sheet.width) <= len(row.cells) <= max(width, usual):
            message = (
                f"It has {len(row.cells)} cells, not {width}. A cell that holds a separator or a "
                "line break needs quotation marks around it."
            )
            reading.problems.append(Problem(row.line, message, blocking=spills))
        if not spills:
            yield Row(row.line, (row.cells + [""] * sheet.width)[: sheet.width])


def _frames_list(row: Row) -> bool:
    """Whether it is a row of totals, or the backticks that a chat puts around a list."""
    return FRAME.fullmatch("\t".join(row.cells).strip()) is not None


def _add(reading: Reading[Entry], entry: Entry, first_line: int) -> None:
    reading.entries.append(entry)
    if first_line != entry.line:
        reading.duplicates.append(Duplicate(entry.line, first_line))


def spaced(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())


def folded(text: str) -> str:
    return spaced(text).casefold()
