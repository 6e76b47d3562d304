"""Reading a file's bytes, and turning them into text."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from crowdsite.files.errors import BadInput

MAX_MEGABYTES = 100
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
MAX_CHAOS = 0.5
"""Almost any bytes are valid cp1252. Short Hebrew lists score this as a mess; French scores 0."""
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
    # The library's own ranking takes a short UTF-8 file for cp1252, so ENCODINGS sets the order.
    matches = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None or (match.encoding == "cp1252" and match.chaos >= MAX_CHAOS):
        raise BadInput(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    if "\0" in (text := str(match)):
        line = text.count("\n", 0, text.index("\0")) + 1
        raise BadInput(
            f"{name}, line {line}: a NUL character, which is not text. Save it as UTF-8."
        )
    return clean(text)


def clean(text: str) -> str:
    """The text with one kind of line end, and only characters that can be stored."""
    return UNSTORABLE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")


def lines(text: str) -> Iterator[str]:
    """Each line with its end. StringIO would copy the text at four bytes a character."""
    return (match[0] for match in LINE.finditer(text))
