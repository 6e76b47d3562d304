"""Reading the XML of EndNote and of RefWorks."""

import re
from collections.abc import Iterator
from typing import cast
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from crowdsite.files.errors import BadInput
from crowdsite.files.references.tagged import REFWORKS, Tags, as_ris
from crowdsite.files.sheets import RisRecord

ENDNOTE = {
    "TY": "@type",
    "ID": "rec-number",
    "TI": "title short-title",
    "AU": "authors",
    "PY": "year date",
    "T2": "secondary-title full-title",
    "J2": "alt-title abbr-1",
    "VL": "volume",
    "IS": "number issue",
    "SP": "pages",
    "C7": "custom7",
    "AB": "abstract",
    "DO": "electronic-resource-num",
    "UR": "related-urls web-urls",
    "AN": "accession-num",
    "KW": "keywords",
    "SN": "isbn",
    "LA": "language",
    "AD": "auth-address",
    "PB": "publisher",
    "CY": "pub-location",
    "A2": "secondary-authors",
    "N1": "notes",
    "M3": "work-type",
    "DB": "remote-database-name",
    "DP": "remote-database-provider",
    "C2": "custom2",
    "C3": "custom3",
    "C5": "custom5",
    "RN": "research-notes",
    "LB": "label",
}
"""See `tagged.PUBMED`."""
GROUPS = {"contributors", "titles", "periodical", "dates", "pub-dates", "urls"}
LISTS = {"authors", "secondary-authors", "keywords", "related-urls", "web-urls"}
CONTROL = re.compile(
    r"[\x01-\x08\x0b\x0c\x0e-\x1f]|&#(?:x0*(?:[1-8BCEF]|1[\dA-F]));", re.IGNORECASE
)
"""XML forbids these, but EndNote copies them from abstracts all the same."""
CHUNK = 2**20


def endnote(text: str, name: str) -> Iterator[RisRecord]:
    for record in _elements(text, name, "record"):
        kind = record.find("ref-type")
        tags = {"@type": ["" if kind is None else kind.get("name", "")]}
        members = list(record)
        for member in members:
            if member.tag in GROUPS:
                members.extend(member)
            else:
                texts = map(_text, member) if member.tag in LISTS else [_text(member)]
                tags.setdefault(member.tag, []).extend(texts)
        yield as_ris(tags, ENDNOTE)


def refworks(text: str, name: str) -> Iterator[RisRecord]:
    for record in _elements(text, name, "reference"):
        tags: Tags = {}
        for member in record:
            tags.setdefault(member.tag.upper(), []).append(_text(member))
        yield as_ris(tags, REFWORKS)


def _elements(text: str, name: str, tag: str) -> Iterator[Element]:
    if "<!ENTITY" in text:  # They can multiply without end.
        raise BadInput(f"{name} defines XML entities, which no export does. Export it again.")
    text = CONTROL.sub(" ", text).lstrip()
    parser: XMLPullParser[Element] = XMLPullParser(["end"])
    try:
        for start in range(0, len(text) + CHUNK, CHUNK):
            parser.feed(text[start : start + CHUNK]) if start < len(text) else parser.close()
            for _, element in cast(Iterator[tuple[str, Element]], parser.read_events()):
                if element.tag == tag:
                    yield element
                    element.clear()
    except ParseError as error:
        raise BadInput(f"{name} is damaged or cut short: {error}. Export it again.") from error


def _text(element: Element) -> str:
    return "".join(element.itertext()).replace("\r\n", "\n").replace("\r", "\n").strip()
