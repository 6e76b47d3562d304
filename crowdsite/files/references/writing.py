"""Writing references as RIS or CSV, with their full citations and any further columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from crowdsite.analysis import Cell
from crowdsite.files.references import ris
from crowdsite.files.references.citation import TYPES, Reference
from crowdsite.files.sheets import RisRecord
from crowdsite.files.writers import batches, csv_chunks

COLUMNS = ("id", "title", "abstract", *Reference._fields, "link", "keywords")


class Record(NamedTuple):
    id: str
    title: str
    text: str
    link: str
    reference: Reference = Reference()
    ris: RisRecord | None = None
    """The tags that it came with, which go out again."""
    extra: Mapping[str, Cell] = {}
    """Such as a decision, its reason and notes, by the name of their column."""


def csv_of(records: Iterable[Record], extra: Sequence[str] = ()) -> Iterator[bytes]:
    rows = (
        [
            *(record.id, record.title, record.text),
            *("; ".join(record.reference.authors), *record.reference[1:], record.link),
            "; ".join(ris.values(record.ris or {}, "KW")).replace("\n", "; "),
            *(record.extra.get(name) for name in extra),
        ]
        for record in records
    )
    return csv_chunks([*COLUMNS, *extra], rows)


def ris_of(records: Iterable[Record]) -> Iterator[bytes]:
    return map(b"".join, batches(ris_chunks(map(_tags, records))))


def _tags(record: Record) -> RisRecord:
    """Other programs read the usual tags, so those are filled whatever the dialect was."""
    reference, tags = record.reference, dict(record.ris or {})
    was = ris.cells(tags)
    shown = {"id": record.id, "title": record.title, "abstract": record.text, "link": record.link}
    for column, value in shown.items():
        if value != was[column]:
            tags = ris_with(tags, column, value)
    first, _, last = reference.pages.partition("-")
    if ris.values(tags, "SP") == [was["pages"]] and not ris.values(tags, "EP"):
        del tags["SP"]  # A range is split, so that the last page has its own tag.
    if reference.year and tags.get("PY", reference.year) != reference.year:
        tags = {"DA": tags["PY"], **tags, "PY": reference.year}
    usual: RisRecord = {
        "TY": TYPES[reference.type or "other"][0],
        "TI": record.title,
        "AB": record.text,
        "AU": [] if ris.values(tags, "A1") else list(reference.authors),  # Both would be read.
        "PY": reference.year,
        "T2": reference.journal,
        "VL": reference.volume,
        "IS": reference.issue,
        **({} if ris.values(tags, "SP") else {"SP": first, "EP": last}),
        "AN": reference.pmid,
        "PM": reference.pmid,
    }
    tags |= {tag: value for tag, value in usual.items() if value and not ris.values(tags, tag)}
    if reference.doi:
        tags["DO"] = reference.doi
    notes = [f"{name}: {cell}" for name, cell in record.extra.items() if cell not in (None, "")]
    return tags | {"N1": [*ris.values(tags, "N1"), *notes]}


def ris_with(record: RisRecord, column: str, value: str) -> RisRecord:
    """The record with another id, title, abstract or link."""
    tags = ris.COLUMNS[column]
    held = [tag for tag in tags if record.get(tag)]
    copies = [tag for tag in held if record[tag] == record[held[0]]] or tags[:1]
    changed = {**record, **dict.fromkeys(copies, value)}
    return {tag: each for tag, each in changed.items() if value or tag not in copies}


def ris_chunks(records: Iterable[RisRecord]) -> Iterator[bytes]:
    for record in records:
        # TY must come first, and a database may hand the tags back in another order.
        written = [
            f"{tag}  - " + f"\r\n{ris.INDENT}".join(value.splitlines())
            for tag, values in ({"TY": "GEN"} | record).items()
            for value in ([values] if isinstance(values, str) else values)
        ]
        yield "\r\n".join([*written, "ER  - ", "", ""]).encode()
