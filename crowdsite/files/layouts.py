"""Guessing which row of a sheet is its header, and what each column is for."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from statistics import mean, median_high
from typing import Literal, NamedTuple

from crowdsite.files.errors import BadInput
from crowdsite.files.sheets import HEADER_WITHIN, Sheet

ITEM_ROLES = {
    "id": "Id",
    "title": "Title",
    "text": "Text",
    "link": "Link",
    "field": "Another field, shown to participants",
    "kept": "Kept for the export, not shown",
    "ignore": "Left out",
}
TERM_ROLES = {"term": "Term", "synonyms": "Synonyms", "role": "Role", "ignore": "Left out"}

NAMES = {
    "id": "id, item id, record id, study id, identifier, key, pmid, eid",
    "title": "title, article title, document title, primary title, ti, titel, titre, titulo, "
    "titolo, headline, name, item",
    "text": "text, abstract, abstract note, ab, description, summary, body, content, texte, texto",
    "link": "link, url, urls, website, doi",
    "term": "term, terms, name, item, items, activity, activities, habit, habits, text",
    "synonyms": "synonyms, synonym, aliases, alias, also called",
    "role": "role, roles, side",
}
"""The column names that suggest each role, the surest first."""
METADATA_NAMES = {
    *("address", "author", "authors", "category", "date", "e mail", "email", "included"),
    *("journal", "keywords", "label", "notes", "source", "type", "year"),
}
"""Columns that are about an item, and may hold labels or personal data. No guess shows them."""
SURE_NAMES = {"title", "titles", "term", "terms", "name", "names", "item", "items"}
LONE_NAMES = SURE_NAMES | {"abstract", "activities", "activity", "description", "habit", "text"}
"""The header of a single column must be one of these: `Key` or `Body` could well be an item."""
ROLE_NAMES = {role: names.split(", ") for role, names in NAMES.items()}
KNOWN = LONE_NAMES.union(METADATA_NAMES, ("comment", "comments", "question"), *ROLE_NAMES.values())
TERM_SIDES = {"if": "condition", "then": "outcome", "both": "either", "": "either"}
TERM_SIDES |= {role: role for role in TERM_SIDES.values()}

SAMPLE_ROWS = 50
LONGEST_NAME = 60
"""A longer cell is taken for content, not for the name of a column."""
USUAL_TITLE = 200
"""A column whose cells are longer on average is taken for text."""


class Layout(NamedTuple):
    header: int | None
    roles: tuple[str, ...]


def known_names(cells: Sequence[str]) -> set[str]:
    return {_plain(cell) for cell in cells if len(cell) <= LONGEST_NAME} & KNOWN


def _plain(name: str) -> str:
    """`Record_ID`, `recordId` and `record id` are one name, and accents do not count."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_]", " ", unicodedata.normalize("NFKD", name))
    return " ".join(re.sub(r'[\u0300-\u036f"#*:]', "", spaced).casefold().split())


def guess_layout(
    sheet: Sheet, roles: Mapping[str, str], header: int | Literal["guess"] | None = "guess"
) -> Layout:
    index = _find_header(sheet) if header == "guess" else header
    check_header(sheet, index)
    names = [] if index is None else [_plain(cell) for cell in sheet.rows[index].cells]
    places: dict[str, int] = {}
    for role in roles:
        if found := [name for name in ROLE_NAMES.get(role, ()) if name in names]:
            places[role] = names.index(found[0])
    start = 0 if index is None else index + 1
    sample = [row.cells for row in sheet.rows[start : start + SAMPLE_ROWS]]
    free = {
        place: values
        for place in range(sheet.width)
        if place not in places.values() and (values := _column(sample, place))
    }
    if "id" in places and not _varies(_column(set(map(tuple, sample)), places["id"])):
        del places["id"]
    for place, values in list(free.items()):
        if "role" in roles and all(value.casefold() in TERM_SIDES for value in values):
            places.setdefault("role", place)
            del free[place]
    if not places.keys() & {"title", "text", "term"}:
        metadata = {place for place, name in enumerate(names) if name in METADATA_NAMES}
        unnamed = {place: values for place, values in free.items() if place not in metadata}
        places = _roles_by_content(unnamed, roles) | places
    by_place = {place: role for role, place in places.items() if role in roles}
    other = "kept" if "kept" in roles else "ignore"
    return Layout(index, tuple(by_place.get(place, other) for place in range(sheet.width)))


def check_header(sheet: Sheet, header: int | None) -> None:
    if header is not None and not 0 <= header < len(sheet.rows):
        raise BadInput(f"{sheet.name} has no such header row. Choose another.")


def _find_header(sheet: Sheet) -> int | None:
    rows = [row.cells for row in sheet.rows[: HEADER_WITHIN + SAMPLE_ROWS]]
    opening = rows[:HEADER_WITHIN]
    names = [len(known_names(cells)) for cells in opening]
    if max(names) > 1:
        return names.index(max(names))
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = median_high(filled)
    first = next(index for index, count in enumerate(filled) if count >= usual)
    if usual == filled[0] == 1:
        return _header_of_one_column(sheet)
    if first < HEADER_WITHIN and _is_header(rows[first], rows[first + 1 :]):
        return first
    return None


def _header_of_one_column(sheet: Sheet) -> int | None:
    """Only its name tells it from an item. Below a title, that takes a surer name."""
    for index, row in enumerate(sheet.rows[:HEADER_WITHIN]):
        below_title = index <= 2 or row.line > sheet.rows[index - 1].line + 1
        if below_title and known_names(row.cells) & (SURE_NAMES if index else LONE_NAMES):
            return index
    return None


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a cell is a known name, or a word above a column of numbers, links or prose."""
    if any(len(cell) > LONGEST_NAME or _is_link(cell) for cell in cells):
        return False
    below = [row for row in below if row != cells]
    columns = [(cell, _column(below, place)) for place, cell in enumerate(cells) if cell]
    if any(known_names([cell]) and cell not in values for cell, values in columns):
        return True
    return all(_is_words(cell) and cell not in values for cell, values in columns) and any(
        _stands_out(cell, values) for cell, values in columns if values
    )


def _stands_out(cell: str, values: list[str]) -> bool:
    if all(not _is_words(value) or len(value) > 2 * LONGEST_NAME for value in values):
        return True
    return len(values) > 2 and not _has_digit(cell) and all(map(_has_digit, values))


def _roles_by_content(columns: dict[int, list[str]], roles: Mapping[str, str]) -> dict[str, int]:
    """Something to show, where no name says what. Labels repeat, so varied columns come first."""
    places: dict[str, int] = {}
    varied = {place: cells for place, cells in columns.items() if _varies(cells)}
    for place, values in (varied or columns).items():
        if all(map(_is_link, values)):
            places.setdefault("link", place)
        elif any(map(_is_words, values)):
            long = "text" in roles and mean(map(len, values)) > USUAL_TITLE
            places.setdefault("text" if long else "title", place)
        elif place == 0 and len(set(values)) == len(values):
            places["id"] = place
    if columns and not places.keys() & {"title", "text"}:
        worded = [place for place, values in columns.items() if any(map(_is_words, values))]
        first = (worded or list(columns))[0]
        places = {role: place for role, place in places.items() if place != first}
        places["title"] = first
    if "term" in roles and "title" in places:
        return {"term": places["title"]}
    return places


def _varies(values: list[str]) -> bool:
    return not values or 2 * len(set(values)) > len(values)


def _column(rows: Iterable[Sequence[str]], place: int) -> list[str]:
    return [cells[place] for cells in rows if place < len(cells) and cells[place]]


def _is_link(cell: str) -> bool:
    return cell.lower().startswith(("http://", "https://"))


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _is_words(cell: str) -> bool:
    """Not a number, a date, a code such as `S12`, or a link."""
    is_code = " " not in cell and _has_digit(cell)
    return any(map(str.isalpha, cell)) and not is_code and not _is_link(cell)
