"""Reading RIS, the format of reference managers. The other formats are read into its tags."""

import re
import sys
from collections.abc import Iterable, Iterator

from crowdsite.files.errors import BadInput
from crowdsite.files.references.citation import doi_in
from crowdsite.files.sheets import RisRecord
from crowdsite.files.text import lines

NAME = r" {0,4}([A-Z][A-Z0-9]|DOI|PMC?ID)"
TAG = re.compile(NAME + r"(?:[ \xa0]{2,3}[-–]|(?<=ER)\s*$|(?<=PMID) ?-)(.*)")
LOOSE_TAG = re.compile(NAME + r"(?:[ \xa0\t]{0,3}[-–](?!\S)|(?<=ER)\s*$)(.*)")
"""Only for a file that starts that way. In any other, `UK - based` is a line of an abstract."""
START = re.compile(r"^ {0,4}TY[ \xa0\t]{0,3}[-–]", re.MULTILINE)
LONG_TAGS = {"DOI": "DO", "PMID": "PM", "PMCID": "C2"}
MAX_TAGS = 50_000
"""In one record. The longest real author lists have about 15,000 names."""
INDENT = " " * 6
"""Before each further line of a value, so that no program takes the line for a tag."""
COLUMNS = {
    "id": ("ID",),
    "title": ("TI", "T1", "CT", "BT", "ST", "TT"),
    "abstract": ("AB", "N2"),
    "link": ("UR", "LK"),
    "authors": ("AU", "A1"),
    "year": ("PY", "Y1", "DA"),
    "journal": ("JF", "T2", "JO", "JA", "J2", "J1"),
    "volume": ("VL",),
    "issue": ("IS",),
    "pages": ("SP", "C7"),
    "doi": ("DO", "DI"),
    "pmid": ("PM",),
    "type": ("TY",),
    "accession number": ("AN",),
    "keywords": ("KW",),
}
"""Each column comes from the first of its tags that a record has."""
PMID_NOTE = re.compile(
    r"(?:^(?:PMID|PUBMED|MEDLINE):? ?(?:NLM)?|^https?://\S*(?:pubmed\.ncbi\.nlm\.nih\.gov|/pubmed)/)"
    r"(\d{1,9})\b",
    re.MULTILINE,
)
DOI_NOTE = re.compile(r"(?:doi:? *|https?://(?:dx\.)?doi\.org/)?10\.\S+", re.IGNORECASE)
MEETING = re.compile(r"(?:conference|meeting) abstract", re.IGNORECASE)
Fields = list[tuple[str, list[str]]]


def records(text: str, name: str) -> Iterator[RisRecord]:
    """Ovid writes tags after a record's end, and some programs write them before its start."""
    first = START.search(text)
    pattern = TAG if first and TAG.match(first[0]) else LOOSE_TAG
    ended: Fields = []
    fields: Fields = []
    start, has_type = 0, False
    for number, line in enumerate(lines(text), 1):
        if not (match := pattern.match(line)):
            if fields:
                fields[-1][1].append(line.removeprefix(INDENT).removesuffix("\n"))
            continue
        tag, value = match.groups()
        if tag == "TY" and not has_type and _trails(fields, ended):
            ended, fields = ended + [(stray, parts[:1]) for stray, parts in fields], []
        if fields and (tag == "ER" or (tag == "TY" and has_type)):
            if ended:
                yield _joined(ended)
            ended, fields, has_type = fields, [], False
        if tag != "ER":
            start = start if fields else number
            has_type |= tag == "TY"
            fields.append((LONG_TAGS.get(tag, tag), [value]))
        check_tags(len(fields), name, start)
    if fields and (has_type or not _trails(fields, ended)):
        raise cut_short(name, start, "ER  -")
    if ended:
        yield _joined(ended + [(stray, parts[:1]) for stray, parts in fields])


def _trails(fields: Fields, ended: Fields) -> bool:
    has_title = any(tag in COLUMNS["title"] for tag, _ in fields)
    return bool(ended) and ended[0][0] == "TY" and not has_title


def _joined(fields: Fields) -> RisRecord:
    return record_of((tag, "\n".join(parts).strip()) for tag, parts in fields)


def record_of(fields: Iterable[tuple[str, str]]) -> RisRecord:
    tags: dict[str, list[str]] = {}
    for tag, value in fields:
        tags.setdefault(sys.intern(tag), []).append(value)
    return {tag: values if len(values) > 1 else values[0] for tag, values in tags.items()}


def check_tags(count: int, name: str, line: int) -> None:
    if count > MAX_TAGS:
        raise BadInput(f"{name}, line {line}: a record has more than {MAX_TAGS:,} tags.")


def cut_short(name: str, line: int, closing: str) -> BadInput:
    return BadInput(
        f"{name}, line {line}: the last record has no closing line “{closing}”, so the file may "
        "be cut short. Export it again."
    )


def values(record: RisRecord, *tags: str) -> list[str]:
    """Those of the first of these tags that holds any."""
    for tag in tags:
        if value := record.get(tag):
            if isinstance(value, str):
                return [value]
            if any(value):
                return [each for each in value if each]
    return []


def cells(record: RisRecord) -> dict[str, str]:
    found = {column: values(record, *tags) for column, tags in COLUMNS.items()}
    row = {column: each[0] if each else "" for column, each in found.items()}
    row["abstract"] = "\n\n".join(found["abstract"])
    for column in ("authors", "keywords", "accession number"):
        row[column] = "; ".join(found[column]).replace("\n", "; ")
    row["link"] = row["link"] and row["link"].split()[0].rstrip(";")
    if "SP" in record and "-" not in row["pages"]:
        row["pages"] = "-".join(dict.fromkeys(filter(None, [row["pages"], *values(record, "EP")])))
    if MEETING.match("".join(values(record, "M3"))):
        row["type"] = "CONF"
    row["doi"] = doi_in(row["doi"]) or _doi_elsewhere(record)
    row["pmid"] = row["pmid"] or _pmid_elsewhere(record)
    return row


def _doi_elsewhere(record: RisRecord) -> str:
    notes = (each for tag in ("L3", "M3", "UR", "L2", "N1") for each in values(record, tag))
    return next((doi_in(note) for note in notes if DOI_NOTE.fullmatch(note)), "")


def _pmid_elsewhere(record: RisRecord) -> str:
    """RIS has no tag for it, so each database has a place of its own."""
    database = " ".join(values(record, "DB") + values(record, "DP")).casefold()
    places = ["C2"] if "scopus" in database else []
    if "embase" in database:
        places = ["C5"]
    elif re.search("pubmed|medline|nlm", database):
        places = ["AN", "ID"] if "ovid" in database else ["AN", "C5"]
    if numbers := [each for each in values(record, *places) if each.isdigit()]:
        return numbers[0]
    notes = (each for tag in ("AN", "C3", "N1", "UR") for each in values(record, tag))
    return found[1] if (found := PMID_NOTE.search("\n".join(notes))) else ""
