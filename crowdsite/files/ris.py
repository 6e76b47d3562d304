"""Reading and writing RIS, the format of reference managers, with every tag and repeat kept."""

import re
import sys
from collections.abc import Iterable, Iterator

from crowdsite.files.errors import BadInput
from crowdsite.files.sheets import RisRecord, Row, Sheet, check_count
from crowdsite.files.text import lines

TAG = re.compile(r" {0,4}([A-Z][A-Z0-9])[ \xa0]{2,3}[-–](.*)")
LOOSE_TAG = re.compile(r" {0,4}([A-Z][A-Z0-9])[ \xa0\t]{1,3}[-–](?!\S)(.*)")
"""Only for a file that starts that way. In any other, `UK - based` is a line of an abstract."""
START = re.compile(r"^ {0,4}TY[ \xa0\t]{1,3}[-–]", re.MULTILINE)
MAX_TAGS = 50_000
"""In one record. The longest real author lists have about 15,000 names."""
START_WITHIN = 2_000
"""Databases put a few lines about the search above the first record."""
INDENT = " " * 6
"""Before each further line of a value, so that no program takes the line for a tag."""
COLUMNS = {
    "id": ("ID",),
    "title": ("TI", "T1", "CT", "BT", "ST"),
    "abstract": ("AB", "N2"),
    "link": ("UR", "LK", "DO"),
    "authors": ("AU", "A1"),
    "year": ("PY", "Y1", "DA"),
    "journal": ("T2", "JF", "JO", "JA"),
    "doi": ("DO",),
    "accession number": ("AN",),
    "keywords": ("KW",),
}
"""Each column comes from the first of its tags that a record has."""


def is_ris(text: str) -> bool:
    return START.search(text, 0, START_WITHIN) is not None


def ris_sheet(text: str, name: str) -> Sheet:
    rows = [Row(0, list(COLUMNS))]
    records = []
    for number, record in enumerate(_records(text, name), 1):
        check_count(number, name)
        records.append(record)
        rows.append(Row(number, [_cell(record, column) for column in COLUMNS]))
    if not records:
        raise BadInput(f"{name} holds no RIS record. Each starts with a line such as “TY  - JOUR”.")
    return Sheet(name, rows, records=records)


def _records(text: str, name: str) -> Iterator[RisRecord]:
    fields: list[tuple[str, list[str]]] = []
    start = 0
    first = START.search(text)
    pattern = TAG if first and TAG.match(first[0]) else LOOSE_TAG
    for number, line in enumerate(lines(text), 1):
        if not (match := pattern.match(line)):
            if fields:
                fields[-1][1].append(line.removeprefix(INDENT).removesuffix("\n"))
            continue
        tag, value = match.groups()
        if fields and (tag == "ER" or (tag == "TY" and "TY" in dict(fields))):
            yield _record(fields)
            fields = []
        if tag != "ER":
            start = start if fields else number
            fields.append((tag, [value]))
        if len(fields) > MAX_TAGS:
            raise BadInput(f"{name}, line {start}: a record has more than {MAX_TAGS:,} tags.")
    if fields:
        raise BadInput(
            f"{name}, line {start}: the last record has no closing line “ER  -”, so the file "
            "may be cut short. Export it again."
        )


def _record(fields: list[tuple[str, list[str]]]) -> RisRecord:
    tags: dict[str, list[str]] = {}
    for tag, parts in fields:
        tags.setdefault(sys.intern(tag), []).append("\n".join(parts).strip())
    return {tag: values if len(values) > 1 else values[0] for tag, values in tags.items()}


def _values(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _cell(record: RisRecord, column: str) -> str:
    for tag in COLUMNS[column]:
        if tag in record and (values := [value for value in _values(record[tag]) if value]):
            if column == "link":
                return values[0].split()[0].rstrip(";")
            return ("\n\n" if column == "abstract" else "; ").join(values)
    return ""


def ris_record(id: str, title: str, text: str, link: str) -> RisRecord:
    """A record for an item that did not come from RIS."""
    tags = {"TY": "GEN", "ID": id, "TI": title, "AB": text, "UR": link}
    return {tag: value for tag, value in tags.items() if value}


def ris_with(record: RisRecord, column: str, value: str) -> RisRecord:
    """The record with another id, title, abstract or link. A DOI is more than a link, and stays."""
    tags = [tag for tag in COLUMNS[column] if tag != "DO"]
    held = [tag for tag in tags if record.get(tag)]
    copies = [tag for tag in held if record[tag] == record[held[0]]] or tags[:1]
    changed = {**record, **dict.fromkeys(copies, value)}
    return {tag: each for tag, each in changed.items() if value or tag not in copies}


def ris_chunks(records: Iterable[RisRecord]) -> Iterator[bytes]:
    for record in records:
        # TY must come first, and a database may hand the tags back in another order.
        written = [
            f"{tag}  - " + f"\r\n{INDENT}".join(value.splitlines())
            for tag, values in ({"TY": "GEN"} | record).items()
            for value in _values(values)
        ]
        yield "\r\n".join([*written, "ER  - ", "", ""]).encode()
