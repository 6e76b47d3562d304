"""A reference's fields, reduced to what two databases would agree on."""

import re
import unicodedata
from functools import cached_property, lru_cache
from typing import NamedTuple

from crowdsite.files.references.citation import INITIALS, Reference

GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu".split()  # noqa: SIM905
SPELT = {
    **{chr(code): name for code, name in enumerate(GREEK, ord("\u03b1"))},
    "ø": "o",
    "ł": "l",
    "đ": "d",
    "æ": "ae",
    "œ": "oe",
    "\u0131": "i",
    "≥": "",
    "≤": "",
}
LETTERS = str.maketrans(SPELT | dict.fromkeys(map(chr, range(0x300, 0x370)), ""))
WORD = re.compile(r"\d+|(?:[^\W\d_]|[\u0900-\u0e7f\u3099\u309a])+")
"""The ranges hold vowel signs and voicing marks, which Python does not count as letters."""
CATALOGUE_NOTE = re.compile(
    r"\[(?:published )?(?:errat|correct|retract|comment|republish|reprint|update)\w*"
    r"(?:\]| (?:appears? )?in\b).*"
    r"|(?<=\S) ?\((?:\w+ abstract|brief record|review)\)\W*$"
    r"|original \(non-english\) title.*",
    re.IGNORECASE | re.DOTALL,
)
"""What a database adds to the title of the paper itself."""
CATALOGUE_DOI = "10.1002/central/"
"""Cochrane's register gives its own entry a DOI, which is not the paper's."""
LAST_BRACKETS = re.compile(r"(?<=[^\s\[]) ?(?:\[[^\[\]]{1,30}\][. ]*){1,4}$")
NOTICE = re.compile(
    r"\b(?:errat|corrig|correction|retraction|addend|repl[iy]|respon[ds]|rejoinder|comment"
    r"|editorial|discussion|re\b|protocol|reprint|update)"
    r"|\bpart (?:\d+|[ivx]+|[a-d]|one|two|three)\b"
)
"""Words that make the title of one paper into the title of another."""
FILLERS = {"a", "an", "and", "the", "of", "in", "on", "for", "to", "or", "s"}
JOURNAL_FILLERS = (FILLERS - {"a", "s"}) | {"de", "der", "des", "et", "fur", "la", "und", "voor"}
NAME_FILLERS = {"al", "and", "anon", "anonymous", "de", "del", "der", "et", "jr", "van", "von"}
NO_AUTHOR = re.compile(r"\W*(?:no author|unknown|n/?a\W*$)", re.IGNORECASE)
PAGES = re.compile(r"(?:pp?\.? |unsp )?([a-z]{0,3})\.?(\d{1,9})([a-z]?)(?:-[a-z]{0,3}(\d{1,9}))?")
SUPPLEMENT = re.compile(r"\bsup|\bs\d|\ds\b|abstr", re.IGNORECASE)
ABSTRACT_OPENING = 400
"""Databases differ at the end of an abstract, where they cut it or add a copyright."""
DISTINCTIVE_BYTES = 25
"""Shorter titles, such as `Letter to the editor`, head many papers. CJK takes 3 bytes a sign."""


class Candidate(NamedTuple):
    """An item, as far as finding its duplicates needs it."""

    id: str
    title: str
    text: str
    fingerprint: str
    reference: Reference


class Pages(NamedTuple):
    letters: str
    first: int
    last: int

    @property
    def length(self) -> int:
        return self.last - self.first + 1


class Profile:
    """Most records are never compared, so most of this is worked out only when asked for."""

    def __init__(self, candidate: Candidate) -> None:
        self.candidate, self.reference = candidate, candidate.reference
        self._title = CATALOGUE_NOTE.sub("", candidate.title)
        self.title = "".join(self.words)
        del self.words
        self.doi, self.pmid = self.reference.doi.casefold(), self.reference.pmid
        if self.doi.startswith(CATALOGUE_DOI):
            self.doi = ""
        self.year = int(self.reference.year) if self.reference.year.isdecimal() else 0
        self.volume = _number(self.reference.volume)
        if self.volume == self.reference.year:  # What some databases put where there is none.
            self.volume = ""
        self.pages = _pages(self.reference.pages)

    @cached_property
    def words(self) -> list[str]:
        title = LAST_BRACKETS.sub("", self._title) if "]" in self._title else self._title
        return words_of(title.replace("&", " and "))

    @property
    def is_distinctive(self) -> bool:
        return len(self.title.encode()) >= DISTINCTIVE_BYTES

    @cached_property
    def notices(self) -> list[str]:
        return sorted(NOTICE.findall(" ".join(words_of(self._title))))

    @cached_property
    def issue(self) -> str:
        return _number(self.reference.issue)

    @cached_property
    def is_supplement(self) -> bool:
        """Whether it may be an abstract from a meeting, which the full paper often repeats."""
        reference = self.reference
        numbers = f"{reference.volume} {reference.issue} {reference.pages}"
        return reference.type == "conference paper" or bool(SUPPLEMENT.search(numbers))

    @cached_property
    def surnames(self) -> list[set[str]]:
        """For each of the first authors, the words that may be their surname."""
        return [found for name in self.reference.authors[:10] if (found := _surname(name))]

    @cached_property
    def names(self) -> set[str]:
        """Databases disagree on which part of a name is the surname, so this has all parts."""
        return set(words_of(" ".join(self.reference.authors[:30])))

    @cached_property
    def abstract(self) -> str:
        return " ".join(words_of(self.candidate.text[:ABSTRACT_OPENING]))


def words_of(text: str) -> list[str]:
    text = text.casefold()
    return WORD.findall(
        text if text.isascii() else unicodedata.normalize("NFKD", text).translate(LETTERS)
    )


@lru_cache(maxsize=2**14)
def journal_names(journal: str) -> tuple[tuple[str, ...], ...]:
    """Its words: all of them, those before a subtitle, and those of each parallel title."""
    bare = re.sub(r"\(.*?\)|\[.*?\]", " ", journal)
    names = [bare, re.split(r" ?: | - |\.(?=[A-Z][a-z]* )| / ", bare)[0], *bare.split(" = ")]
    found = (tuple(w for w in words_of(name) if w not in JOURNAL_FILLERS) for name in names)
    return tuple(dict.fromkeys(filter(None, found)))


def _surname(name: str) -> set[str]:
    if NO_AUTHOR.match(name):
        return set()
    family, comma, _ = name.partition(",")
    parts = [part for part in family.split() if comma or not INITIALS.fullmatch(part)]
    words = {word for word in words_of(" ".join(parts) or family) if len(word) > 1}
    return words - NAME_FILLERS or {w for w in words_of(name) if len(w) > 2} - NAME_FILLERS


def _number(text: str) -> str:
    found = re.search(r"\d+", text) if not text.casefold().startswith(("sup", "pt")) else None
    return found[0].lstrip("0") if found else ""


def _pages(text: str) -> Pages | None:
    """`1173-83` ends on 1183. `Suppl-48`, `Nov-18` and `215 p` say nothing of where it starts."""
    text = text.casefold()
    if not (found := PAGES.match(text)) or re.match(r" ?p\b|-[a-z]{3}$", text[found.end(2) :]):
        return None
    before, first, after, last = found.groups("")
    end = int(first[: max(len(first) - len(last), 0)] + last)
    return Pages(before + after, int(first), max(end, int(first)))
