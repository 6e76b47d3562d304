"""Guessing which row of a sheet is its header, and what each column is for."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from statistics import mean, median_high
from typing import Literal, NamedTuple

from crowdsite.files.errors import BadInput
from crowdsite.files.references import columns as citations
from crowdsite.files.sheets import HEADER_WITHIN, Sheet

ITEM_ROLES = {
    "id": "Id",
    "title": "Title",
    "text": "Text",
    "link": "Link",
    "field": "Another field, shown",
    "kept": "Kept for the export, not shown",
    "ignore": "Left out",
    **{role: f"{label}, not shown" for role, label in citations.ROLES.items()},
}
TERM_ROLES = {
    "term": "Term",
    "synonyms": "Synonyms",
    "role": "Role",
    "code": "Code",
    "category": "Category",
    "ignore": "Left out",
}

# ruff: noqa: RUF001
ABSTRACT = (
    "abstract, abstract note, ab, zusammenfassung, kurzfassung, resumen, resumo, resum, résumé, "
    "riassunto, samenvatting, sammanfattning, sammendrag, tiivistelmä, streszczenie, abstrakt, "
    "absztrakt, rezumat, sažetak, özet, abstrak, tóm tắt, аннотация, реферат, анотація, резюме, "
    "περίληψη, תקציר, ملخص, الملخص, چکیده, सारांश, บทคัดย่อ, 摘要, 抄録, 要旨, 要約, 초록, 요약"
)
NAMES = {
    "id": "id, item id, record id, study id, identifier, key, pmid, eid, ref id, "
    "ut (unique wos id), central id, pui, nct number",
    "title": "title, article title, document title, primary title, title primary, item title, ti, "
    "titel, titre, titulo, titolo, títol, tittel, otsikko, tytuł, název, názov, naslov, cím, "
    "titlu, başlık, judul, tiêu đề, название, заглавие, заголовок, назва, τίτλος, כותרת, عنوان, "
    "العنوان, शीर्षक, ชื่อเรื่อง, 标题, 標題, 题名, 题目, 篇名, タイトル, 題名, 제목, "
    "study title, display name, headline, name, item",
    "text": f"text, {ABSTRACT}, notes abstract, brief summary, description, summary, body, "
    "content, texte, texto",
    "link": "link, url, urls, website, links, plink, embase link, study url, article url, pdf link",
    "term": "term, terms, name, item, items, activity, activities, habit, habits, text, "
    "item text, question, statement, wording",
    "code": "code, term code, item code, variable, variable name, id, item id, item number",
    "category": "category, categories, domain, subscale, scale, theme",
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
TERM_SIDES = {"if": "condition", "then": "outcome", "both": "either", "": "either"}
TERM_SIDES |= {role: role for role in TERM_SIDES.values()}

SAMPLE_ROWS = 50
LONGEST_NAME = 60
"""A longer cell is taken for content, not for the name of a column."""
SENTENCE = re.compile(r"(?: \S+ \S+ \S*[^\sA-Z][.!।]|[。！])$")
USUAL_TITLE = 200
"""A column whose cells are longer on average is taken for text."""


class Layout(NamedTuple):
    header: int | None
    roles: tuple[str, ...]


def _plain(name: str) -> str:
    """`Record_ID`, `recordId` and `record id` are one name, and accents do not count."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_]", " ", unicodedata.normalize("NFKD", name))
    words = re.sub(r'[\u0300-\u036f"#*:]', "", spaced).casefold().split()
    return " ".join(words).replace(", ", ",").replace("ı", "i")


def _listed(names: str) -> list[str]:
    return [_plain(name) for name in names.split(", ")]


ROLE_NAMES = {role: _listed(names) for role, names in NAMES.items()}
CITATION_NAMES = {part: _listed(names) for part, names in citations.NAMES.items()}
ABSTRACT_NAMES = set(_listed(ABSTRACT))
KNOWN = LONE_NAMES.union(METADATA_NAMES, ("comment", "comments", "question"), *ROLE_NAMES.values())
KNOWN.update(*CITATION_NAMES.values())


def known_names(cells: Sequence[str]) -> set[str]:
    return {_plain(cell) for cell in cells if len(cell) <= LONGEST_NAME} & KNOWN


def _names(sheet: Sheet, header: int | None) -> list[str]:
    cells = [] if header is None else sheet.rows[header].cells[: sheet.width]
    if citations.is_web_of_science(cells):
        return [citations.WEB_OF_SCIENCE.get(cell.upper(), "") for cell in cells]
    return [_plain(cell) for cell in cells]


def _sample(sheet: Sheet, header: int | None) -> list[list[str]]:
    start = 0 if header is None else header + 1
    return [row.cells for row in sheet.rows[start : start + SAMPLE_ROWS]]


def citation_places(sheet: Sheet, layout: Layout) -> dict[str, int]:
    """The column of each part of a citation: by its role, or else by its name, shown or not."""
    names, sample = _names(sheet, layout.header), _sample(sheet, layout.header)
    places = {role: place for place, role in enumerate(layout.roles) if role in citations.ROLES}
    taken = {*places.values(), *(n for n, role in enumerate(layout.roles) if role == "title")}
    for part, known in CITATION_NAMES.items():
        found = [names.index(name) for name in known if name in names]
        if found := [place for place in found if place not in taken]:
            places.setdefault(part, next((n for n in found if _column(sample, n)), found[0]))
    if "volume" in places and "source" in names:  # Without a volume, it is rather the database.
        places.setdefault("journal", names.index("source"))
    return places


def lists_references(sheet: Sheet, layout: Layout) -> bool:
    """A year or an author alone says little, since films and posts have those too."""
    parts = citation_places(sheet, layout).keys()
    has_abstract = not ABSTRACT_NAMES.isdisjoint(_names(sheet, layout.header))
    return has_abstract or bool(parts & {"doi", "pmid", "journal"}) or parts >= {"authors", "year"}


def source_of(sheet: Sheet, layout: Layout) -> str:
    """The database that the file seems to come from, if it says."""
    if layout.header is not None and citations.is_web_of_science(sheet.rows[layout.header].cells):
        return "Web of Science"
    named = (citations.SOURCES.get(name, "") for name in _names(sheet, layout.header))
    return sheet.source or next(filter(None, named), "")


def questions(sheet: Sheet, layout: Layout) -> list[str]:
    """What the researcher should check, since no known name vouches for it."""
    found = []
    first = sheet.rows[layout.header or 0]
    is_named = layout.header is not None and known_names(first.cells)
    if not is_named and (layout.header is not None or len(sheet.rows) > 1):
        taken = "the header" if layout.header is not None else "part of the list, not as a header"
        found.append(f"Row {first.line} (“{', '.join(first.cells)[:80]}”) is read as {taken}.")
    if "title" in layout.roles and "text" not in layout.roles:
        sample = _sample(sheet, layout.header)
        kept = [place for place, role in enumerate(layout.roles) if role == "kept"]
        prose = [place + 1 for place in kept if _is_prose(_column(sample, place))]
        found += [f"Column {n} holds sentences, but participants will not see it." for n in prose]
    return found


def guess_layout(
    sheet: Sheet, roles: Mapping[str, str], header: int | Literal["guess"] | None = "guess"
) -> Layout:
    index = _find_header(sheet) if header == "guess" else header
    check_header(sheet, index)
    names, sample = _names(sheet, index), _sample(sheet, index)
    places: dict[str, int] = {}
    for role in roles:
        if found := [name for name in ROLE_NAMES.get(role, ()) if name in names]:
            places[role] = names.index(found[0])
    if "term" in places:
        places = _term_among_codes(places, names, sample)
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
    elif "title" not in places and "text" in places and names[places["text"]] in ABSTRACT_NAMES:
        before = [n for n in free if n < places["text"] and names[n] not in KNOWN]
        if worded := [n for n in before if _varies(free[n]) and all(map(_is_words, free[n]))]:
            places["title"] = worded[0]
    by_place = {place: role for role, place in places.items() if role in roles}
    other = "kept" if "kept" in roles else "ignore"
    layout = Layout(index, tuple(by_place.get(place, other) for place in range(sheet.width)))
    if "doi" in roles and lists_references(sheet, layout):
        cited = {n: part for part, n in citation_places(sheet, layout).items() if part in roles}
        layout = Layout(index, tuple((cited | by_place).get(n, other) for n in range(sheet.width)))
    return layout


def _term_among_codes(
    places: dict[str, int], names: list[str], sample: list[list[str]]
) -> dict[str, int]:
    """In a questionnaire, `item` or `name` may hold Q1, Q2 and so on, beside the wording."""
    named = [names.index(name) for name in ROLE_NAMES["term"] if name in names]
    worded = [place for place in named if any(map(_is_words, _column(sample, place)))]
    if not worded or worded[0] == places["term"]:
        return places
    return {"code": places["term"], **places, "term": worded[0]}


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
    if _is_prose(values) and not _is_prose([cell]) and min(map(len, values)) > 2 * len(cell):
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
            long = mean(map(len, values)) > USUAL_TITLE or ("title" in places and _is_prose(values))
            places.setdefault("text" if long and "text" in roles else "title", place)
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


def _is_prose(values: list[str]) -> bool:
    """Whether most are whole statements, and they differ, as a column of abstracts does."""
    ended = [value for value in values if len(value) > USUAL_TITLE or SENTENCE.search(value)]
    return 2 * len(ended) > len(values) and _varies(values)


def _is_link(cell: str) -> bool:
    return cell.lower().startswith(("http://", "https://"))


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _is_words(cell: str) -> bool:
    """Not a number, a date, a code such as `S12`, or a link."""
    is_code = " " not in cell and _has_digit(cell)
    return any(map(str.isalpha, cell)) and not is_code and not _is_link(cell)
