"""Reading a file's bytes, and turning them into text."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import charset_normalizer

from crowdsite.files.errors import BadInput, WrongEncoding

MAX_MEGABYTES = 100
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
MAX_CHAOS = 0.5
"""Almost any bytes are valid cp1252. Short Hebrew lists score this as a mess; French scores 0."""
OLDER = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1254": "Turkish",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp1258": "Vietnamese",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
    "mac_roman": "Western European (Mac)",
    "cp850": "Western European (DOS)",
}
"""What Excel saves in, by the language of the computer. Only a person can tell them apart."""
ODD_LINE = re.compile(rb"(?<![^\r\n])[^\r\n\x80-\xff]*+[\x80-\xff][^\r\n]*")
SPECIMEN, SPECIMEN_LINES = 48, 200
UNSTORABLE = re.compile("[\0\ud800-\udfff\ufeff]")
"""What PostgreSQL refuses, and the byte-order marks that joining files leaves behind."""
LINE = re.compile(r".*\n|.+")


def read_bytes(path: Path) -> bytes:
    try:
        check_size(path.stat().st_size, path.name)
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from error


def check_size(size: int, name: str) -> None:
    if size > MAX_MEGABYTES * 2**20:
        raise BadInput(f"{name} is larger than the limit of {MAX_MEGABYTES} MB.")


def decode(data: bytes, name: str) -> str:
    return decode_as(data, name)[0]


def decode_as(data: bytes, name: str, encoding: str = "") -> tuple[str, str]:
    """The text, and the encoding that was chosen or assumed. That is empty for Unicode."""
    try:
        text, encoding = (data.decode(encoding), encoding) if encoding else _usual(data, name)
    except LookupError as error:
        raise BadInput(f"There is no encoding named {encoding}.") from error
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        message = f"{name}, line {line}: this is not {OLDER.get(encoding, encoding)} text."
        raise WrongEncoding(message) from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise BadInput(
            f"{name}, line {line}: a NUL character, which is not text. Save it as UTF-8."
        )
    return clean(text), encoding


def _usual(data: bytes, name: str) -> tuple[str, str]:
    # The library's own ranking takes a short UTF-8 file for cp1252, so ENCODINGS sets the order.
    matches = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None or (match.encoding == "cp1252" and match.chaos >= MAX_CHAOS):
        raise WrongEncoding(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."
        )
    return str(match), "cp1252" if match.encoding == "cp1252" else ""


def specimens(data: bytes) -> dict[str, str]:
    """The line with the most letters beyond ASCII, as each encoding that can read it does."""
    found = (match[0] for match in islice(ODD_LINE.finditer(data), SPECIMEN_LINES))
    line = max(found, key=lambda each: len({byte for byte in each if byte > 127}), default=b"")
    start = max(next((n for n, byte in enumerate(line) if byte > 127), 0) - SPECIMEN // 4, 0)
    shown = {}
    for encoding in OLDER:
        with suppress(UnicodeError):
            shown[encoding] = clean(line[start:].decode(encoding)).strip()[:SPECIMEN]
    return shown


def clean(text: str) -> str:
    """The text with one kind of line end, and only characters that can be stored."""
    return UNSTORABLE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")


def lines(text: str) -> Iterator[str]:
    """Each line with its end. StringIO would copy the text at four bytes a character."""
    return (match[0] for match in LINE.finditer(text))
