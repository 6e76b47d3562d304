"""Whether two references are one paper: surely, perhaps, or not.

One study is often printed several times under one title, as a meeting's abstract, a paper, a
reprint and an erratum, and each is a report of its own. So a title alone never makes a pair sure.
It also takes an identifier or the same place in a journal, and nothing that speaks against it.
Each field agrees (True), disagrees (False) or says nothing (None).
"""

from collections import Counter
from enum import IntEnum
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import OSA, Indel

from crowdsite.files.references.profiles import FILLERS, Profile, journal_names

SIMILAR_TITLE = 80
SAME_ABSTRACT, OTHER_ABSTRACT = 90, 60
"""Of 100. Unrelated abstracts in one language score about 45."""
ARTICLE_PAGES = range(3, 60)
"""Fewer pages may hold several letters or abstracts, and more may be a whole supplement."""
LONGER_THAN_LETTERS = 5
"""Letters on one subject share a title and a few pages, and differ only in their authors."""


class Match(IntEnum):
    NO = 0
    DOUBTFUL = 1
    UNOPPOSED = 2
    """Sure, unless another paper fits as well: no identifier or page ties the two together."""
    SURE = 3


class Title(IntEnum):
    OTHER = 0
    SIMILAR = 1
    SHORTENED = 2
    RESPELT = 3
    SAME = 4


class Evidence(NamedTuple):
    title: Title
    doi: bool | None
    pmid: bool | None
    authors: bool | None
    year: bool | None
    journal: bool | None
    volume: bool | None
    issue: bool | None
    pages: bool | None


def compare(a: Profile, b: Profile) -> Match:
    doi, pmid = _equal(a.doi, b.doi), _equal(a.pmid, b.pmid)
    title, pages, volume = _title(a, b), _pages(a, b), _equal(a.volume, b.volume)
    if title < Title.SHORTENED and not (doi or pmid or (pages and volume)):
        return Match.NO
    year, issue = _equal(a.year, b.year), _equal(a.issue, b.issue)
    seen = Evidence(title, doi, pmid, _authors(a, b), year, _journal(a, b), volume, issue, pages)
    if not are_apart(a, b):
        if _by_identifier(a, b, seen) or _by_place(a, b, seen):
            return Match.SURE
        if _by_all_else(a, b, seen):
            return Match.UNOPPOSED
    return Match.DOUBTFUL if _is_doubtful(a, b, seen) else Match.NO


def are_apart(a: Profile, b: Profile) -> bool:
    """Whether something forbids merging them unasked, even by way of a third record."""
    doi, pmid = _equal(a.doi, b.doi), _equal(a.pmid, b.pmid)
    if False in (doi, pmid):
        return True
    if a.notices != b.notices and not (pmid or _is_subtitle_of_article(a, b)):
        return True
    if doi or pmid:
        return False
    years_apart = abs(a.year - b.year) if a.year and b.year else 0
    return years_apart > 1 or False in (_equal(a.volume, b.volume), _pages(a, b))


def _is_subtitle_of_article(a: Profile, b: Profile) -> bool:
    """A dropped subtitle may hold a word such as `protocol`. The pages then tell."""
    return _article_pages(a, b) >= LONGER_THAN_LETTERS and a.volume == b.volume != ""


def _by_identifier(a: Profile, b: Profile, seen: Evidence) -> bool:
    """A DOI is not enough: the chapters of a book share one, as do a meeting's abstracts."""
    if seen.pmid:
        return seen.title >= Title.RESPELT or (seen.title > Title.OTHER and bool(seen.authors))
    if not seen.doi:
        return False
    if seen.title >= Title.RESPELT:
        against = [seen.authors, seen.pages].count(False)
        is_long = _article_pages(a, b) >= LONGER_THAN_LETTERS
        return not against or is_long or (a.is_distinctive and bool(seen.authors))
    if not seen.authors or seen.pages is False or a.is_supplement or b.is_supplement:
        return False
    is_ahead = bool(a.volume) != bool(b.volume)  # A title is often edited before it is printed.
    is_alike = seen.title == Title.SHORTENED or (seen.title == Title.SIMILAR and is_ahead)
    if is_alike and seen.journal and "chapter" not in (a.reference.type, b.reference.type):
        return True
    return bool(_article_pages(a, b) or (seen.title and _abstract(a, b)))


def _by_place(a: Profile, b: Profile, seen: Evidence) -> bool:
    """The same page of the same volume. Journals' names vary too much to be needed as well."""
    in_one_volume = seen.volume and (seen.journal or seen.year)
    in_one_year = seen.journal and seen.year and seen.issue is not False
    if not (seen.pages and (in_one_volume or in_one_year)):
        return False
    assert a.pages and b.pages
    length = _article_pages(a, b)
    starts_anew = a.pages.first == 1  # As every article does in some journals, and every issue.
    if starts_anew and False in (seen.issue, seen.journal):
        return False
    if seen.title >= Title.RESPELT:
        if seen.authors is False:
            return a.is_distinctive and length >= LONGER_THAN_LETTERS
        if a.is_distinctive:
            return bool(seen.authors or seen.journal or length)
        return bool(length) or (bool(seen.authors) and seen.issue is not False)
    if not (seen.authors and length) or _numbers_differ(a, b):
        return False
    return seen.title == Title.SHORTENED or (seen.title == Title.SIMILAR and not starts_anew)


def _by_all_else(a: Profile, b: Profile, seen: Evidence) -> bool:
    """With no page to go by, as in online journals and before print, the rest must agree."""
    if seen.title < Title.RESPELT or False in (seen.authors, seen.journal, seen.issue):
        return False
    abstract = _abstract(a, b)
    if abstract is False or not (abstract or a.is_distinctive):
        return False
    if not seen.volume and a.is_supplement != b.is_supplement:
        return False
    if seen.year is False:
        is_in_print = [
            bool(each.volume and each.pages and each.pages.length > 2) for each in (a, b)
        ]
        is_ahead = any(is_in_print) and not (a.volume and b.volume)
        return bool(seen.authors and seen.journal and (seen.volume or is_ahead))
    if abstract:
        return seen.title == Title.SAME or bool(seen.authors)
    if not (seen.authors and (seen.year or seen.volume)):
        return False
    neither_says_where = not (a.reference.journal or b.reference.journal)
    return bool(seen.journal or seen.volume or (neither_says_where and seen.title == Title.SAME))


def _is_doubtful(a: Profile, b: Profile, seen: Evidence) -> bool:
    """Whether it is worth a person's look."""
    if seen.doi or seen.pmid:
        return bool(seen.pmid or seen.authors) or seen.title >= Title.SHORTENED
    if seen.pages and seen.volume and seen.year is not False:
        if seen.title >= Title.SHORTENED:
            return seen.authors is not False or a.is_distinctive
        return bool(seen.authors and (seen.title or _article_pages(a, b)))
    against = [seen.doi, seen.pmid, seen.year, seen.journal, seen.volume, seen.pages].count(False)
    if seen.title < Title.SHORTENED or seen.authors is False:
        return False
    if not (a.is_distinctive and b.is_distinctive):
        return not against and (seen.title >= Title.RESPELT or bool(seen.authors))
    if seen.title == Title.SHORTENED or not seen.authors:
        return against <= bool(seen.authors)
    return against <= 2 or bool(seen.year and seen.doi is None)


def _equal(one: object, other: object) -> bool | None:
    return one == other if one and other else None


def _title(a: Profile, b: Profile) -> Title:
    if not (a.title and b.title):
        return Title.OTHER
    if a.title == b.title:
        return Title.SAME
    shorter, longer = sorted((a.title, b.title), key=len)
    is_similar = fuzz.ratio(shorter, longer, score_cutoff=SIMILAR_TITLE) > 0
    if is_similar and _is_respelt(a.words, b.words):
        return Title.RESPELT
    # A number or a letter more, as in `Vitamin D` and `Study 2`, is no subtitle.
    if len(longer) > len(shorter) + 3 and (longer.startswith(shorter) or longer.endswith(shorter)):
        return Title.SHORTENED
    return Title.SIMILAR if is_similar else Title.OTHER


def _numbers_differ(a: Profile, b: Profile) -> bool:
    """Whether each title has a number that the other lacks, as in a series."""
    mine, theirs = (Counter(filter(str.isdigit, each.words)) for each in (a, b))
    return bool(mine - theirs and theirs - mine)


def _is_respelt(one: list[str], other: list[str]) -> bool:
    """Whether they differ only in small words, and by one letter within longer ones.

    `Tumour` and `tumor` pass. `Typical` and `atypical` do not, nor `type 1` and `type 2`.
    """
    changes: list[tuple[str, str]] = [("", "")]
    for step in Indel.opcodes(one, other):
        if step.tag == "equal":
            changes.append(("", ""))
        else:
            mine, theirs = (
                one[step.src_start : step.src_end],
                other[step.dest_start : step.dest_end],
            )
            changes[-1] = (changes[-1][0] + _kept(mine), changes[-1][1] + _kept(theirs))
    return all(
        x == y
        or (min(len(x), len(y)) > 3 and (x + y).isalpha() and (x + y).isascii() and x[0] == y[0])
        & (OSA.distance(x, y) == 1)
        for x, y in changes
    )


def _kept(words: list[str]) -> str:
    return "".join(word for word in words if word not in FILLERS)


def _authors(a: Profile, b: Profile) -> bool | None:
    """Whether each list's first author is in the other, or else most of the shorter list is."""
    if not (a.surnames and b.surnames):
        return None
    if _is_among(a.surnames[0], b.names) and _is_among(b.surnames[0], a.names):
        return True
    fewer, more = sorted((a, b), key=lambda each: len(each.surnames))
    shared = sum(_is_among(surname, more.names) for surname in fewer.surnames)
    return shared > 1 and 2 * shared > len(fewer.surnames)


def _is_among(surname: set[str], names: set[str]) -> bool:
    """Old exports drop or spell out accented letters, as in `Grundstrm` and `Mueller`."""
    return not surname.isdisjoint(names) or any(
        Indel.distance(word, name, score_cutoff=1) <= 1
        for word in surname
        for name in names
        if len(word) > 4 and len(name) > 4
    )


def _journal(a: Profile, b: Profile) -> bool | None:
    mine, theirs = journal_names(a.reference.journal), journal_names(b.reference.journal)
    if not (mine and theirs):
        return None
    # Two subtitles that differ, as in `Series: Part A` and `Series: Part B`, are two journals.
    pairs = [(mine[0], name) for name in theirs] + [(name, theirs[0]) for name in mine]
    return any(_abbreviates(x, y) or _abbreviates(y, x) for x, y in pairs)


def _abbreviates(short: tuple[str, ...], full: tuple[str, ...]) -> bool:
    """Word for word, as `J Natl Cancer Inst` does, or by initials, as `BMJ` does."""
    initials = "".join(word[0] for word in full)
    if "".join(short) == "".join(full) or (len(full) > 2 and short == (initials,)):
        return True
    if len(full) > 3 and short == (initials[1:],) == full[:1]:
        return True
    return len(short) == len(full) > 1 and all(
        word[0] == whole[0] and Indel.distance(word, whole) == len(whole) - len(word)
        for word, whole in zip(short, full, strict=True)
    )


def _pages(a: Profile, b: Profile) -> bool | None:
    if not (a.pages and b.pages):
        return None
    early, late = sorted((a.pages, b.pages), key=lambda pages: pages.first)
    if early.first == late.first:
        return not (early.letters and late.letters) or early.letters == late.letters
    # One database gives an article's number, and the other counts its pages from 1.
    if early.first == 1 < early.length and late.length == 1:
        return False if a.is_supplement != b.is_supplement else None
    # Ovid writes 359.e1-6 as `359-6`, and `Pt 2):125-8` as `2-8`.
    is_garbled = early.first < 10 and early.last < 100 and str(late.last).endswith(str(early.last))
    is_garbled &= early.length > 1 and late.length > 1
    return None if late.first <= early.last or is_garbled else False


def _article_pages(a: Profile, b: Profile) -> int:
    """How many pages both fill, if they are the same ones and enough to hold only one article."""
    if a.pages and b.pages and a.pages[1:] == b.pages[1:] and a.pages.length in ARTICLE_PAGES:
        return a.pages.length
    return 0


def _abstract(a: Profile, b: Profile) -> bool | None:
    if not (a.abstract and b.abstract):
        return None
    length = min(len(a.abstract), len(b.abstract))
    likeness = fuzz.ratio(a.abstract[:length], b.abstract[:length])
    if likeness >= SAME_ABSTRACT:
        return True if len(a.abstract.encode()) > 50 < len(b.abstract.encode()) else None
    return False if likeness < OTHER_ABSTRACT else None
