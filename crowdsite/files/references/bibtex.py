"""Reading BibTeX, as databases and reference managers write it."""

import logging
import re
from collections.abc import Iterator, Mapping

from bibtexparser import model
from bibtexparser.splitter import Splitter

from crowdsite.files.references.markup import without_latex
from crowdsite.files.references.tagged import as_ris
from crowdsite.files.sheets import RisRecord

FIELDS = {
    "TY": "@type",
    "ID": "@key",
    "TI": "title",
    "AU": "author",
    "PY": "year date",
    "T2": "journal journaltitle booktitle",
    "J2": "shortjournal abbrev_source_title",
    "VL": "volume",
    "IS": "number issue",
    "SP": "pages",
    "AB": "abstract",
    "DO": "doi",
    "C7": "art_number article-number articleno",
    "UR": "url",
    "AN": "unique-id",
    "PM": "pmid pubmed_id pubmed-id",
    "KW": "author_keywords+keywords",
    "SN": "issn isbn",
    "LA": "language",
    "PB": "publisher school institution",
    "CY": "address",
    "A2": "editor",
    "N1": "note",
    "DB": "source",
}
"""See `tagged.PUBMED`."""
WANTED = set(re.split("[ +]", " ".join(FIELDS.values())))
PIECE = re.compile(r'\\.|[{}"#]')
ENTRY = re.compile(r"\n[ \t]*@\w+[ \t]*[{(]")
CHUNK = 2**20
"""So many characters are parsed at a time, since the parser's objects take much memory."""

# Its warnings quote the file, which no log may.
logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)


def records(text: str, name: str) -> Iterator[RisRecord | str]:
    """An entry that cannot be read gives the reason in its place."""
    strings: dict[str, str] = {}
    start = lines_before = 0
    while start < len(text):
        end = following.start() if (following := ENTRY.search(text, start + CHUNK)) else len(text)
        for block in Splitter(text[start:end]).split().blocks:
            line = lines_before + (block.start_line or 0) + 1
            # A repeated key or field is no fault: Scopus writes both.
            while isinstance(block, model.ParsingFailedBlock) and block.ignore_error_block:
                block = block.ignore_error_block
            if isinstance(block, model.String):
                strings[block.key.lower()] = _value(block.value, strings)
            elif isinstance(block, model.Entry):
                yield _record(block, strings)
            elif isinstance(block, model.ParsingFailedBlock):
                yield f"The entry on line {line} is not whole. Check its braces and commas."
        lines_before += text.count("\n", start, end)
        start = end


def _record(entry: model.Entry, strings: Mapping[str, str]) -> RisRecord:
    tags = {"@type": [entry.entry_type], "@key": [entry.key]}
    for field in entry.fields:
        if (name := field.key.lower()) in WANTED:
            tags.setdefault(name, _texts(name, _value(field.value, strings)))
    return as_ris(tags, FIELDS)


def _texts(name: str, value: str) -> list[str]:
    if name in ("url", "doi"):
        return [re.sub(r"\\url|[\\{}]", "", value).strip()]
    if name in ("author", "editor"):
        # Braces keep a name whole, as in {Food and Drug Administration}.
        people = re.split(r"\s+and\s+(?![^{}]{0,200}\})", re.sub(r"(?<!\\)~", " ", value))
        return [without_latex(person) for person in people if person != "others"]
    text = without_latex(value)
    if "keywords" in name:
        return [word.strip() for word in text.split(";" if ";" in text else ",")]
    return [text.replace("–", "-") if name == "pages" else text]


def _value(written: str, strings: Mapping[str, str]) -> str:
    """Without its enclosing marks, with abbreviations spelt out and the parts of `a # b` joined."""
    parts, start, depth, is_quoted = [], 0, 0, False
    for piece in PIECE.finditer(written) if "#" in written else ():
        depth += (piece[0] == "{") - (piece[0] == "}")
        is_quoted ^= piece[0] == '"' and not depth
        if piece[0] == "#" and not (depth or is_quoted):
            parts.append(written[start : piece.start()].strip())
            start = piece.end()
    parts.append(written[start:].strip())
    return "".join(
        part[1:-1] if part.startswith(("{", '"')) else strings.get(part.lower(), part)
        for part in parts
    )
