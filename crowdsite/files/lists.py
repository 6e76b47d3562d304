"""Reading a researcher's list of items or terms: first as a sheet, then by a layout."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from statistics import mode
from typing import Generic, NamedTuple, TypeVar

from crowdsite.files import layouts, sheets, tables, workbooks
from crowdsite.files.errors import BadInput
from crowdsite.files.items import LINK, MAX_LINK, MAX_TITLE, ItemContent, too_long
from crowdsite.files.layouts import ITEM_ROLES, TERM_ROLES, TERM_SIDES, Layout, guess_layout
from crowdsite.files.references import columns, duplicates, formats, ris
from crowdsite.files.references.citation import Reference, doi_in
from crowdsite.files.references.markup import plain
from crowdsite.files.references.profiles import Candidate
from crowdsite.files.sheets import MAX_CELLS, MAX_ITEMS, RisRecord, Row, Sheet
from crowdsite.files.text import check_size, clean, decode_as

__all__ = ["ITEM_ROLES", "MAX_ITEMS", "TERM_ROLES", "Layout", "Row", "Sheet", "guess_layout"]

MAX_TERM = 200
MAX_CODE = 40
MAX_CATEGORY = 80
MAX_LINES = 3_000_000
"""Empty lines are no items, but take time. A spreadsheet can save a million of them."""

ITEM_KEYS = tuple(ItemContent.model_fields)
ONE_COLUMN_EACH = ("id", "title", "link", "term", "role", "code", "category", *columns.ROLES)
FRAME = re.compile(r"```\w*|(?:grand )?totals?:?\t[-\d\t.,% ]+", re.IGNORECASE)
BARE_DOI = re.compile(r"(?:doi:? *)?10\.\S+", re.IGNORECASE)
FURTHER_LINK = re.compile(r"[;,]?\s+(?=https?://)|;(?=https?://)", re.IGNORECASE)
INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")
MISSING = {"NA", "[No abstract available]"}
"""What R and Scopus write for nothing."""
REFERENCE_FILES = (".ris", ".bib", ".nbib", ".ciw", ".enw")


class ItemRow(NamedTuple):
    line: int
    id: str
    title: str
    text: str
    link: str
    fields: dict[str, str]
    columns: dict[str, str]
    ris: RisRecord | None
    reference: Reference


class TermRow(NamedTuple):
    line: int
    text: str
    synonyms: tuple[str, ...]
    role: str
    code: str = ""
    category: str = ""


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
    name: str = ""
    source: str = ""
    """The file's name, and the database that it seems to come from."""
    doubtful: list[Duplicate] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)
    """Each item as it is matched, which is also by the columns that are left out."""


def read_sheet(data: bytes, name: str, tab: str = "", encoding: str = "") -> Sheet:
    """The rows of a file. Of a workbook, those of the sheet `tab`, or of the likeliest one."""
    name = clean(name)
    check_size(len(data), name)
    if workbooks.is_workbook(data):
        return workbooks.workbook_sheet(data, name, tab)
    text, encoding = decode_as(data, name, encoding)
    return replace(_text_sheet(text, name), encoding=encoding)


def pasted_sheet(text: str) -> Sheet:
    name = "The pasted list"
    check_size(len(text), name)
    return _text_sheet(clean(text), name)


def _text_sheet(text: str, name: str) -> Sheet:
    if sum(map(text.count, tables.DELIMITERS + "\n")) > 2 * MAX_CELLS:
        raise BadInput(f"{name} has more than the limit of {MAX_CELLS:,} cells.")
    if form := formats.format_of(text):
        return formats.sheet_of(text, name, form)
    formats.refuse_others(text, name)
    if text.count("\n") > MAX_LINES:
        raise BadInput(f"{name} is past the limits of {MAX_ITEMS:,} items and {MAX_LINES:,} lines.")
    is_table = name.lower().endswith((".csv", ".tsv"))
    delimiter = tables.find_delimiter(text, tables.DELIMITERS if is_table else "\t")
    if not delimiter and name.lower().endswith(REFERENCE_FILES):
        raise BadInput(f"{name} holds no reference in a known format. Export it again.")
    rows = (
        tables.split_rows(text, delimiter, name)
        if delimiter or is_table
        else tables.plain_rows(text)
    )
    return Sheet(name, sheets.within_limits(rows, name))


def read_items(sheet: Sheet, layout: Layout) -> Reading[ItemRow]:
    """The items, with the duplicates among them."""
    reading = item_rows(sheet, layout)
    found, lines = duplicates.find(reading.candidates), [item.line for item in reading.entries]
    reading.duplicates = [Duplicate(lines[n], lines[first]) for n, first in found.merged.items()]
    reading.doubtful = [Duplicate(lines[n], lines[first]) for first, n in found.doubtful]
    return reading


def item_rows(sheet: Sheet, layout: Layout) -> Reading[ItemRow]:
    reading: Reading[ItemRow] = Reading(*_heading(sheet, layout, ITEM_ROLES))
    reading.name, reading.source = sheet.name, layouts.source_of(sheet, layout)
    are_references = layouts.lists_references(sheet, layout)
    cited = layouts.citation_places(sheet, layout)
    stored = {part: place for part, place in cited.items() if layout.roles[place] != "ignore"}
    contents_by_id: dict[str, tuple[str, int]] = {}
    for row in _body(sheet, layout, reading):
        record = sheet.records[row.line - 1] if sheet.records and row.line else None
        row = Row(row.line, list(_tidied(row.cells, layout.roles, are_references)))
        whole = _reference(row, cited, are_references, record)
        reference = whole if stored == cited else _reference(row, stored, are_references, record)
        item, bad_link = _item(row, layout.roles, reading.columns, record, reference)
        content = fingerprint(item).hex()
        try:
            if fault := sheet.faults.get(row.line):
                raise BadInput(fault)
            ItemContent.of({name: getattr(item, name) for name in ITEM_KEYS})
            first_content, first_line = contents_by_id.setdefault(item.id, (content, row.line))
            # Each library numbers its references from 1, and joined exports repeat those ids.
            if item.id and first_content != content and not are_references:
                raise BadInput(f"The id “{item.id}” belongs to another item, in row {first_line}.")
        except BadInput as error:
            reading.problems.append(Problem(row.line, str(error), blocking=True))
            continue
        if bad_link:
            message = "The link is not an http or https address, so participants get no link."
            reading.problems.append(Problem(row.line, message, blocking=False))
        reading.entries.append(item)
        reading.candidates.append(Candidate(item.id, item.title, item.text, content, whole))
    return reading


def _tidied(cells: list[str], roles: tuple[str, ...], are_references: bool) -> Iterator[str]:
    """In other lists, markup may be the subject, and NA may be Namibia."""
    for cell, role in zip(cells, roles, strict=True):
        if cell in MISSING and (are_references or role in ("text", "link")):
            yield ""
        else:
            yield plain(cell) if are_references and role in ("title", "text") else cell


def _reference(
    row: Row, places: Mapping[str, int], is_reference: bool, record: RisRecord | None
) -> Reference:
    cells = {part: row.cells[place] for part, place in places.items()}
    if record and cells.get("authors"):
        cells["authors"] += ";"  # A lone name stays whole, whatever commas it holds.
    found = Reference.of_cells(cells)
    usual = "journal article" if found.journal else "other"
    return found._replace(type=(found.type or usual) if is_reference else "")


def reference_in(stored: Mapping[str, str], record: RisRecord | None) -> Reference:
    """Of a row that was stored with no more than its columns' names."""
    cells = ris.cells(record) if record else stored
    sheet = Sheet("", [Row(0, list(cells)), Row(1, list(cells.values()))])
    layout = Layout(0, ("kept",) * sheet.width)
    is_reference = layouts.lists_references(sheet, layout)
    row = Row(1, ["" if is_reference and cell in MISSING else cell for cell in cells.values()])
    return _reference(row, layouts.citation_places(sheet, layout), is_reference, record)


def _item(
    row: Row,
    roles: tuple[str, ...],
    names: list[str],
    record: RisRecord | None,
    reference: Reference,
) -> tuple[ItemRow, bool]:
    """The item, and whether its link had to be left out."""
    cells = list(zip(names, roles, row.cells, strict=True))
    by_role = dict(zip(roles, row.cells, strict=True))
    given = link = FURTHER_LINK.split(by_role.get("link", "")[: 2 * MAX_LINK], maxsplit=1)[0]
    if BARE_DOI.fullmatch(link):
        link = Reference(doi=doi_in(link)).link
    link = link if LINK.fullmatch(link) else ""
    if reference.type and len(link) > MAX_LINK:  # As a library's link resolver writes them.
        link = ""
    item = ItemRow(
        line=row.line,
        id=by_role.get("id", ""),
        title=by_role.get("title", ""),
        text="\n\n".join(cell for _, role, cell in cells if role == "text" and cell),
        link=link or reference.link,
        fields={name: cell for name, role, cell in cells if role == "field" and cell},
        columns={name: cell for name, role, cell in cells if role != "ignore"},
        ris=record,
        reference=reference,
    )
    return item, bool(given) and not item.link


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
        text, side = visible(by_role.get("term", "")), folded(by_role.get("role", ""))
        wordings = {folded(text): text}
        for role, cell in zip(layout.roles, cells, strict=True):
            for synonym in map(visible, re.split("[,;|\n]", cell) if role == "synonyms" else ()):
                wordings.setdefault(folded(synonym), synonym)
        synonyms = tuple(wording for wording in wordings.values() if wording not in ("", text))
        code, category = (visible(by_role.get(name, "")) for name in ("code", "category"))
        term = TermRow(line, text, synonyms, TERM_SIDES.get(side, ""), code, category)
        if fault := _term_fault(term, owners):
            reading.problems.append(Problem(line, fault, blocking=True))
            continue
        owners.update({key: term for key in wordings if key and key not in owners})
        reading.entries.append(term)
        if (first_line := first_lines.setdefault(folded(text), line)) != line:
            reading.duplicates.append(Duplicate(line, first_line))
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
    first = owners.get(folded(term.text), term)
    for name, limit in (("code", MAX_CODE), ("category", MAX_CATEGORY)):
        if len(label := getattr(term, name)) > limit:
            return too_long(name, label, limit)
        if label and folded(label) != folded(getattr(first, name)):
            return f"“{term.text}” is in row {first.line} too, without the {name} “{label}”."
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


def spaced(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())


def visible(text: str) -> str:
    """As a term is kept, whether typed or listed: with no control characters."""
    return spaced(INVISIBLE.sub(" ", text))


def folded(text: str) -> str:
    return spaced(text).casefold()
