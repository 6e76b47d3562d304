"""Reading the other formats with a tag on each line: PubMed, Web of Science, RefWorks, EndNote."""

import re
from collections.abc import Iterator, Mapping

from crowdsite.files.references import ris
from crowdsite.files.references.citation import TYPES, type_named
from crowdsite.files.sheets import RisRecord
from crowdsite.files.text import lines

Tags = dict[str, list[str]]

PUBMED_LINE = re.compile(r"(?=.{4}[-–]|PMID)([A-Z]{2,4}) *[-–](?!\S)(.*)")
PUBMED = {
    "TY": "PT",
    "ID": "PMID",
    "TI": "TI BTI TT",
    "AU": "FAU AU CN",
    "PY": "DP",
    "T2": "JT BTI",
    "J2": "TA",
    "VL": "VI",
    "IS": "IP",
    "SP": "PG",
    "AB": "AB OAB",
    "DO": "doi",
    "C7": "pii",
    "AN": "PMID",
    "PM": "PMID",
    "C2": "PMC",
    "KW": "MH+OT",
    "SN": "IS ISBN",
    "LA": "LA",
    "AD": "AD",
    "PB": "PB",
    "CY": "PL",
    "M3": "PT",
}
"""Each RIS tag takes the first of these that a record has. A plus sign joins two."""
WEB_OF_SCIENCE_LINE = re.compile(r"([A-Z][A-Z0-9])(?: |$)(.*)")
WEB_OF_SCIENCE = {
    "TY": "DT PT",
    "ID": "UT",
    "TI": "TI",
    "AU": "AF AU CA GP",
    "PY": "PY EA",
    "T2": "SO",
    "J2": "JI J9",
    "VL": "VL",
    "IS": "IS",
    "SP": "BP",
    "EP": "EP",
    "C7": "AR",
    "AB": "AB",
    "DO": "DI",
    "AN": "UT",
    "PM": "PM",
    "KW": "DE+ID",
    "SN": "SN+EI BN",
    "LA": "LA",
    "AD": "C1",
    "PB": "PU",
    "CY": "PI",
    "M3": "DT",
    "A2": "BE",
}
REFWORKS_LINE = re.compile(
    r"(A[1-6BDNV]|C[DLNR]|CLC|D[BOS]|ED|F[DU]|I[DPS]|J[FO]|K1|L[AKL]|NO|O[LPT]|P[BP]|PMC?ID|R[DT]|"
    r"S[FLNPRT]|T[1-3]|U[1-9L]|U1[0-5]|VO|W[PTV]|YR)(?: |$)(.*)"
)
"""Its long values go on without an indent, so only a known tag starts a field."""
REFWORKS = {
    "TY": "RT",
    "ID": "ID",
    "TI": "T1",
    "AU": "A1",
    "PY": "YR FD",
    "T2": "JF T2",
    "J2": "JO",
    "VL": "VO",
    "IS": "IS",
    "SP": "SP",
    "EP": "OP",
    "AB": "AB",
    "DO": "DO",
    "UR": "UL LK",
    "AN": "AN",
    "PM": "PMID",
    "KW": "K1",
    "SN": "SN",
    "LA": "LA",
    "AD": "AD",
    "PB": "PB",
    "CY": "PP",
    "A2": "A2",
    "N1": "NO",
    "DB": "DB",
}
ENDNOTE_LINE = re.compile(r"%(\S)(?: |$)(.*)")
ENDNOTE = {
    "TY": "0",
    "ID": "F",
    "TI": "T",
    "AU": "A",
    "PY": "D",
    "T2": "J B",
    "VL": "V",
    "IS": "N",
    "SP": "P",
    "AB": "X",
    "DO": "R",
    "UR": "U",
    "AN": "M",
    "KW": "K",
    "SN": "@",
    "LA": "G",
    "AD": "+",
    "PB": "I",
    "CY": "C",
    "A2": "E",
    "N1": "Z",
    "DB": "~",
    "DP": "W",
}


def pubmed(text: str, name: str) -> Iterator[RisRecord]:
    for _, tags in _records(text, name, PUBMED_LINE, "PMID"):
        for tag, held in (("doi", ("LID", "AID")), ("pii", ("LID",))):
            ids = (each for source in held for each in tags.get(source, ()))
            tags[tag] = [each[:-5].strip() for each in ids if each.endswith(f"[{tag}]")][:1]
        # The publisher's id is the article's number in a journal without pages, and else a code.
        tags["pii"] = [each for each in tags["pii"] if re.fullmatch(r"[A-Za-z]{0,2}\d{1,7}", each)]
        kind = "JOUR" if "BTI" not in tags else "CHAP" if "TI" in tags else "BOOK"
        yield as_ris(tags, PUBMED) | {"TY": kind, "DB": "PubMed"}


def web_of_science(text: str, name: str) -> Iterator[RisRecord]:
    line, tags = 0, {"ER": [""]}
    listed = ("AU", "AF", "BE", "CA", "GP", "C1")
    for line, tags in _records(text, name, WEB_OF_SCIENCE_LINE, "PT", listed):  # noqa: B007
        for tag in ("DE", "ID"):
            tags[tag] = [word.strip() for each in tags.get(tag, ()) for word in each.split(";")]
        yield as_ris(tags, WEB_OF_SCIENCE) | {"DB": "Web of Science"}
    if "ER" not in tags:
        raise ris.cut_short(name, line, "ER")


def refworks(text: str, name: str) -> Iterator[RisRecord]:
    return (as_ris(tags, REFWORKS) for _, tags in _records(text, name, REFWORKS_LINE, "RT"))


def endnote(text: str, name: str) -> Iterator[RisRecord]:
    found = _records(text, name, ENDNOTE_LINE, "0", ("A", "K", "U"))
    return (as_ris(tags, ENDNOTE) for _, tags in found)


def _records(
    text: str, name: str, pattern: re.Pattern[str], first: str, listed: tuple[str, ...] = ()
) -> Iterator[tuple[int, Tags]]:
    """Each record with its line. A further line goes on a value, or in a `listed` tag adds one."""
    fields: list[tuple[str, list[str]]] = []
    start = 0
    for number, line in enumerate(lines(text), 1):
        if match := pattern.match(line := line.replace("\xa0", " ")):
            if match[1] == first:
                if fields:
                    yield start, _joined(fields, listed)
                fields, start = [], number
            if start:
                fields.append((match[1], [match[2].strip()]))
                ris.check_tags(len(fields), name, start)
        elif fields and (more := line.strip()):
            fields[-1][1].append(more)
    if fields:
        yield start, _joined(fields, listed)


def _joined(fields: list[tuple[str, list[str]]], listed: tuple[str, ...]) -> Tags:
    tags: Tags = {}
    for tag, parts in fields:
        tags.setdefault(tag, []).extend(parts if tag in listed else [" ".join(parts).strip()])
    return tags


def as_ris(tags: Mapping[str, list[str]], sources: Mapping[str, str]) -> RisRecord:
    record: RisRecord = {}
    for tag, choices in sources.items():
        for choice in choices.split():
            names = [choice] if choice in tags else choice.split("+")
            if found := [each for name in names for each in tags.get(name, ()) if each]:
                record[tag] = found if len(found) > 1 else found[0]
                break
    return record | {"TY": TYPES[type_named("".join(ris.values(record, "TY")[:1]))][0]}
