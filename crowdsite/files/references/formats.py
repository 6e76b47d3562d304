"""Telling a file of references by its content, and reading it as a sheet."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from crowdsite.files.errors import BadInput
from crowdsite.files.references import bibtex, ris, tagged, xml_records
from crowdsite.files.sheets import RisRecord, Row, Sheet, check_count

START_WITHIN = 20_000
"""Databases put their search above the first record, and BibTeX files their comments."""
OWN_IDS = {"WOS:": "Web of Science", r"CN-\d": "Cochrane CENTRAL", r"L\d{6,}$": "Embase"}
SAMPLE = 200


class Format(NamedTuple):
    name: str
    start: str
    records: Callable[[str, str], Iterator[RisRecord | str]]


FORMATS = (
    Format("RIS", ris.START.pattern, ris.records),
    Format("PubMed", r"^PMID ?- *\d+\s*\n[A-Z]{2,4} *- ", tagged.pubmed),
    Format("Web of Science", r"^(?:FN .*\n+VR |PT [A-Z] *\n+[A-Z][A-Z\d] )", tagged.web_of_science),
    Format(
        "RefWorks", r"^RT [A-Z][\w ,/]+\n+(?:SR|ID|A1|T1|[A-Z][A-Z\d](?<!RT)) ", tagged.refworks
    ),
    Format("EndNote", r"^%0 [A-Z].*\n+%\S ", tagged.endnote),
    Format("BibTeX", r"^[ \t]*@\w+[ \t]*[{(](?:[^\n]{0,200},)?\s*[\w-]+\s*=", bibtex.records),
    Format("EndNote XML", r"\A\s*<[\s\S]{0,500}?<records>", xml_records.endnote),
    Format("RefWorks XML", r"\A\s*(?:<\?.*?>\s*)?<refworks\b", xml_records.refworks),
)
OTHER_FORMATS = {
    "PubMed's abstract or summary format": r"1[.:] [\s\S]*?\bPMID: \d",
    "PubMed's XML": r"<[\s\S]{0,400}?<PubmedArticle",
    "a tagged format that is not known here": r"(?:.*\n){0,20}?(?:[A-Z][A-Z\d]{1,3}  - .*\n\s*){3}",
    "Cochrane's plain text": r"Record #\d+ of \d+\n[A-Z]{2}: ",
    "Scopus's plain text": r"Scopus\nEXPORT DATE:",
    "Embase's plain text": r"(?:.*\n){0,8}?RECORD 1\s+TITLE\n",
    "HTML or XML": r"(?i)<(\?xml|!doctype|html|table)",
    "JSON": r'(\[\s*)?\{\s*"',
    "PDF": r"%PDF-",
    "RTF": r"\{\\rtf",
}
"""How they start. Each would otherwise pass for a list with one item a line."""


def format_of(text: str) -> Format | None:
    """The one that starts first, since an abstract or a note may quote another."""
    opening = text[:START_WITHIN].replace("\xa0", " ").replace("–", "-")
    found = [(re.search(each.start, opening, re.MULTILINE), each) for each in FORMATS]
    starts = {each: match.start() for match, each in found if match}
    return min(starts, key=starts.__getitem__, default=None)


def refuse_others(text: str, name: str) -> None:
    for other, start in OTHER_FORMATS.items():
        if re.match(start, text[:START_WITHIN].lstrip()):
            raise BadInput(f"{name} is in {other}. Save it as RIS, PubMed, BibTeX, CSV or xlsx.")


def sheet_of(text: str, name: str, form: Format) -> Sheet:
    rows = [Row(0, list(ris.COLUMNS))]
    records: list[RisRecord] = []
    faults: dict[int, str] = {}
    for number, record in enumerate(form.records(text, name), 1):
        check_count(number, name)
        if isinstance(record, str):
            faults[number], record = record, {}
        records.append(record)
        rows.append(Row(number, list(ris.cells(record).values())))
    if not records:
        raise BadInput(f"{name} starts like a file from {form.name}, but holds no record.")
    source, count = Counter(map(_database, records[:SAMPLE])).most_common(1)[0]
    source = source if 2 * count > len(records[:SAMPLE]) else ""
    return Sheet(name, rows, records=records, format=form.name, source=source, faults=faults)


def _database(record: RisRecord) -> str:
    """By its id first, since Embase says MEDLINE of the records that it took from there."""
    own_id = "".join(ris.values(record, "AN", "U2")[:1])
    known = (source for start, source in OWN_IDS.items() if re.match(start, own_id))
    return next(known, "") or re.split(r"\n| <", "".join(ris.values(record, "DB")[:1]))[0]
