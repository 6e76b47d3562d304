"""A reference's own fields, tidied so that each database's way of writing them reads the same."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, Self
from urllib.parse import quote, unquote

from crowdsite.files.references.markup import plain

DOI = re.compile(r"10\.\d{4,9}/[^\s\"]+")
YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)")
PMID = re.compile(r"(?:pmid|pubmed|medline)?[: ]*(\d{1,9})(?:\.0)?(?!\S)", re.IGNORECASE)
INITIALS = re.compile(r"(?:[^\W\d_a-z]{1,3}\b[-. ]*)+|[JS]r\.?")
TYPES = {
    "chapter": ("CHAP", r"chap|section|incollection|inbook"),
    "conference paper": ("CONF", r"conf|cpaper|proceedings|meeting|congress|^abst$"),
    "thesis": ("THES", r"thes|dissertation"),
    "preprint": ("UNPB", r"preprint|unpb|unpublished"),
    "journal article": ("JOUR", r"jour|jfull|inpr|article|review|letter|editorial|trial|^j$"),
    "book": ("BOOK", r"book|^b$"),
    "report": ("RPRT", r"rprt|report"),
    "web page": ("ELEC", r"^elec$|web|online"),
    "other": ("GEN", r""),
}
"""Each type with its RIS code, and what the formats call it. The first that fits is taken."""


class Reference(NamedTuple):
    """Empty for an item that is no reference. One that is has at least a type."""

    authors: tuple[str, ...] = ()
    year: str = ""
    journal: str = ""
    volume: str = ""
    issue: str = ""
    pages: str = ""
    doi: str = ""
    pmid: str = ""
    type: str = ""

    @classmethod
    def of_cells(cls, cells: Mapping[str, str]) -> Self:
        """From cells by the names in `columns.NAMES`. It has no type unless a cell says one."""
        found = {name: " ".join(cell.split()) for name, cell in cells.items()}
        # EBSCO writes ="12-14", so that Excel makes no date of it.
        found |= {name: cell[2:-1] for name, cell in found.items() if cell.startswith('="')}
        year, pmid = YEAR.search(found.get("year", "")), PMID.match(found.get("pmid", ""))
        pages = re.sub(r" ?[-‐–—]+ ?", "-", found.get("pages", ""))  # noqa: RUF001
        if pages and "-" not in pages and found.get("last page", "") not in ("", pages):
            pages += "-" + found["last page"]
        return cls(
            authors=split_authors(plain(cells.get("authors", ""))),
            year=year[0] if year else "",
            journal=plain(found.get("journal", "")),
            volume=found.get("volume", ""),
            issue=found.get("issue", ""),
            pages=pages or found.get("article number", ""),
            doi=doi_in(found.get("doi", "")),
            pmid=pmid[1] if pmid and int(pmid[1]) else "",
            type=type_named(found["type"]) if found.get("type") else "",
        )

    @classmethod
    def of_json(cls, values: Mapping[str, Any]) -> Self:
        return cls(**{**values, "authors": tuple(values.get("authors", ()))})

    def as_json(self) -> dict[str, Any]:
        values = self._asdict() | {"authors": list(self.authors)}
        return {name: value for name, value in values.items() if value}

    def filled_from(self, other: "Reference") -> "Reference":
        return Reference.of_json(other.as_json() | self.as_json())

    @property
    def link(self) -> str:
        if self.doi:
            return "https://doi.org/" + quote(self.doi, safe="/():;")
        return self.pmid and f"https://pubmed.ncbi.nlm.nih.gov/{self.pmid}/"

    def __str__(self) -> str:
        """Such as `Doe, A.; Roe, B. (2021). Journal of Walks 4(2), 10-19`."""
        authors = "; ".join(self.authors[:3]) + " et al." * (len(self.authors) > 3)
        number = self.volume + (self.issue and f"({self.issue})")
        place = ", ".join(filter(None, (f"{self.journal} {number}".strip(), self.pages)))
        opening = f"{authors} ({self.year})".strip() if self.year else authors.rstrip(".")
        return ". ".join(filter(None, (opening, place)))


def doi_in(text: str) -> str:
    found = DOI.search(unquote(text) if "://" in text else text.replace("\\_", "_"))
    return found[0].rstrip(".,;") if found else ""


def type_named(name: str) -> str:
    """Of a list such as `Article; Proceedings Paper`, the first counts."""
    first = name.partition(";")[0].strip().casefold()
    return next(kind for kind, (_, names) in TYPES.items() if re.search(names, first))


def split_authors(cell: str) -> tuple[str, ...]:
    if re.fullmatch(r"\[(['\"]).*['\"]\]", cell):  # A list, as Python prints it.
        names = re.split(r"['\"], ['\"]", cell[2:-2])
    elif re.search(r"[;\n|；]|//", cell):  # noqa: RUF001
        names = re.split(r"[;\n|；]|//", cell)  # noqa: RUF001
    else:
        names = re.split(r",? (?:and|&) ", cell)
        if not any("," in name for name in names) and not all(" " in name for name in names):
            names = [cell]  # Food and Drug Administration
        names = [each for name in names for each in _split_at_commas(name)]
    return tuple(filter(None, (" ".join(name.split()) for name in names)))


def _split_at_commas(names: str) -> list[str]:
    """`Doe A, Roe B` and `Doe, A., Roe, B.` are two people each, and `Doe, Ann B` is one."""
    parts = [part.strip() for part in names.split(",") if part.strip()]
    if len(parts) <= 2 and not (parts and INITIALS.fullmatch(parts[0].partition(" ")[2][-2:])):
        return [names]
    people: list[str] = []
    for part in parts:
        lone_surname = people and " " not in people[-1] and " " not in part
        has_case = part.lower() != part.upper()  # A Chinese name is whole, and as short.
        if people and has_case and (INITIALS.fullmatch(part) or lone_surname):
            people[-1] += f", {part}"
        else:
            people.append(part)
    return people
