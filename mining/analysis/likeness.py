"""Which terms may be the same, by their spelling and by their meaning. Free of Django.

It only proposes. A pair's likeness is the higher of the two measures, each on a scale where 0 is
enough for a suggestion, and 1 is enough to put the two into one group.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from mining.analysis.opposites import conflict, words_in

SPELLING = (70, 88)
"""The share of letters in common, out of 100, for a suggestion and for a group."""
MEANING = (0.5, 0.8)
"""The same for the cosine of two vectors. docs/benchmarks.md has what they lead to."""
FILLERS = {
    "en": "i a an the some my to of for",
    "de": "ich ein eine einen der die das den dem etwas mein meine meinen",
    "es": "yo un una el la los las algo de mi mis",
    "he": "אני את קצת",
}
"""Words that spelling leaves out."""
MOST_SUGGESTIONS = 3
MOST_COMPARED = 40
"""Of the wordings likest to a term, so many are read for opposites. The rest are dropped."""
MOST_MEMBERS = 9
"""Of a group, beside its head: few enough to read, and one for each digit. More form another."""


class Wording(NamedTuple):
    id: int
    text: str
    vector: bytes | None = None
    counts_as: int | None = None
    """The approved term that this is, or is a synonym of. None while it waits."""
    unlike: Collection[int] = ()
    """The terms from whose groups a researcher has taken it."""


@dataclass
class Group:
    head: int
    """An approved term, or else the first of the waiting ones."""
    members: list[int] = field(default_factory=list)
    suggestions: list[int] = field(default_factory=list)
    """Approved terms that a waiting head is somewhat like, the likest first."""


def groups(waiting: Sequence[Wording], approved: Sequence[Wording], language: str) -> list[Group]:
    """Each waiting term joins the likest approved term or earlier head, or else starts a group.

    Members are compared with the head and not with each other, so no chain of small steps
    leads from tea to beer. The groups keep the order of `waiting`.
    """
    found: list[Group] = []
    latest: dict[int, Group] = {}
    for term, alike in zip(waiting, _alike(waiting, approved, language), strict=True):
        heads = (head for head, is_approved, _ in _close(alike) if is_approved or head in latest)
        if (head := next(heads, None)) is None:
            latest[term.id] = Group(term.id, suggestions=_approved(alike))
            found.append(latest[term.id])
            continue
        if head not in latest or len(latest[head].members) == MOST_MEMBERS:
            latest[head] = Group(head)
            found.append(latest[head])
        latest[head].members.append(term.id)
    return found


def suggestions(
    waiting: Sequence[Wording], approved: Sequence[Wording], language: str
) -> list[list[int]]:
    """For each waiting term, the approved ones that it may be, the likest first."""
    return [_approved(alike) for alike in _alike(waiting, approved, language)]


class _Match(NamedTuple):
    term: int
    is_approved: bool
    likeness: float


def _close(alike: Sequence[_Match]) -> list[_Match]:
    return [each for each in alike if each.likeness >= 1]


def _approved(alike: Sequence[_Match]) -> list[int]:
    return list(dict.fromkeys(each.term for each in alike if each.is_approved))[:MOST_SUGGESTIONS]


def _alike(
    waiting: Sequence[Wording], approved: Sequence[Wording], language: str
) -> Iterator[list[_Match]]:
    """For each waiting term, the likest of the approved ones and of those that wait before it."""
    if not waiting:
        return
    every = [*approved, *waiting]
    by_id = {each.id: each for each in every}
    scores = np.maximum(_by_spelling(waiting, every, language), _by_meaning(waiting, every))
    for place, (term, row) in enumerate(zip(waiting, scores, strict=True), len(approved)):
        row[len(approved) : place][row[len(approved) : place] < 1] = -1  # They are no suggestions.
        near = np.flatnonzero(row[:place] >= 0)
        matches = []
        for column in near[np.argsort(-row[near], kind="stable")][:MOST_COMPARED].tolist():
            other = every[column]
            head = by_id[other.counts_as or other.id]
            if head.id in term.unlike or term.id in head.unlike:
                continue
            if not conflict(term.text, other.text, language):
                matches.append(_Match(head.id, bool(other.counts_as), float(row[column])))
        yield matches


def _scaled(values: NDArray[np.float32], marks: tuple[float, float]) -> NDArray[np.float32]:
    return (values - marks[0]) / (marks[1] - marks[0])


def _by_spelling(
    rows: Sequence[Wording], columns: Sequence[Wording], language: str
) -> NDArray[np.float32]:
    spelled = ([_spelled(each.text, language) for each in side] for side in (rows, columns))
    return _scaled(np.asarray(process.cdist(*spelled, scorer=fuzz.ratio), np.float32), SPELLING)


@lru_cache(maxsize=2**14)
def _spelled(text: str, language: str) -> str:
    """Its telling words, in order of the alphabet."""
    words, fillers = words_in(text), FILLERS.get(language, "").split()
    return " ".join(sorted([word for word in words if word not in fillers] or words)) or text


def _by_meaning(rows: Sequence[Wording], columns: Sequence[Wording]) -> NDArray[np.float32]:
    """A term with no vector is like no other."""
    width = max(len(each.vector or b"") for each in columns) or 1

    def units(side: Sequence[Wording]) -> NDArray[np.float32]:
        joined = b"".join(each.vector or bytes(width) for each in side)
        vectors = np.frombuffer(joined, np.int8).reshape(-1, width).astype(np.float32)
        return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1))

    return _scaled(units(rows) @ units(columns).T, MEANING)
