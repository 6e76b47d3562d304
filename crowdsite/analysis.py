"""From a study's settings, decisions and answers to its results, free of Django.

Each kind wraps its engine in an `Analysis`. The site feeds it from the database and `replay`
feeds it from a bundle, so the two cannot drift apart.
"""

import io
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import compress, count
from typing import Any, Protocol, TypeAlias, TypeVar, runtime_checkable
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from crowdsite.engine.asking import Engine, Offer

ENGINE_VERSION = 3
"""Raise it with any change that makes an engine give other results from the same answers."""
DIGITS = 6
"""The decimal places of an exported estimate."""
ASIDE = "set aside: "

Cell: TypeAlias = str | int | float | bool | None
Row: TypeAlias = dict[str, Cell]
Plain: TypeAlias = Mapping[str, Any]
"""Data as TOML or JSON holds it."""


class BaseSettings(BaseModel):
    """Each kind adds the keys of its table in the study file, in their order there."""

    seed: int = Field(default=0, exclude=True)

    def table(self) -> Plain:
        values = self.model_dump(mode="json", exclude_none=True)
        return {key: value for key, value in values.items() if value != []}


class Attendance(BaseModel):
    """Who can still answer, the questions that they skipped, and how many are yet to come."""

    present: list[int]
    skipped: list[tuple[int, str]]
    expected: int


class BaseDecisions(BaseModel):
    """Those on people. With each kind's own they make decisions.json."""

    left_out: list[int] = []
    trusted: list[int] = []
    attendance: Attendance | None = None


class Reason(StrEnum):
    """Why an answer does not count."""

    UNDONE = "undone"
    PRACTICE = "practice"
    ATTENTION = "attention check"
    CONFIRM = "confirmation"
    WAVE = "later wave"
    LEFT_OUT = "left out"
    CARELESS = "screened out"
    REPLACED = "criterion replaced"
    NOT_APPROVED = "term not approved"
    NO_OUTCOME = "no outcome left"
    REPEAT = "repeat"
    REMOVED = "item removed"
    CHANGED = "changed later"


class SetAside(defaultdict[Reason, "array[int]"]):
    """The numbers of the answers that an analysis does not count, as it comes across them."""

    def __init__(self) -> None:
        super().__init__(lambda: array("q"))

    def take_back(self, number: int) -> Reason | None:
        """Forget the latest answer, and say why it was set aside, if it was."""
        for why, numbers in self.items():
            if numbers and numbers[-1] == number:
                numbers.pop()
                return why
        return None

    def arrays(self) -> dict[Reason, NDArray[np.int64]]:
        return {why: np.array(self[why], np.int64) for why in Reason if self.get(why)}


@dataclass(frozen=True)
class Results:
    """What the answers say. A refit moves every row, so rows are kept as columns, in one piece."""

    summary: Plain = field(default_factory=dict)
    """The kind's `Summary`, as it is stored. Its history is kept."""
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    people: Plain = field(default_factory=dict)
    """What the engine makes of each participant, by their number."""
    set_aside: Mapping[Reason, NDArray[np.int64]] = field(default_factory=dict)
    """The numbers of the log's answers that do not count. All its others do."""
    complete: bool = False
    """Whether nothing is left to ask."""
    wants_newcomers: bool = False
    """Whether some questions are unasked only because nobody is left to answer them."""

    def pack(self) -> bytes:
        """As `np.savez_compressed` would, but quickly: a busy study stores them every second."""
        with ZipFile(buffer := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
            aside = {ASIDE + why: numbers for why, numbers in self.set_aside.items()}
            for name, column in {**self.columns, **aside}.items():
                with archive.open(f"{name}.npy", "w") as file:
                    np.save(file, column, allow_pickle=False)
        return buffer.getvalue()

    @classmethod
    def unpack(cls, summary: Plain, people: Plain, packed: bytes) -> "Results":
        with np.load(io.BytesIO(packed)) as arrays:
            columns = dict(arrays)
        aside = {why: columns.pop(ASIDE + why) for why in Reason if ASIDE + why in columns}
        return cls(summary, columns, people, aside)


class Analysis(Protocol):
    """Made from a study file's settings and the researcher's decisions."""

    def add(self, entry: Any) -> None:
        """Take in the log's next answer."""

    def attend(self, attendance: Attendance | None) -> None:
        """Take note of who can still answer. None if there is no limit to that."""

    def entry(self, row: Plain) -> Any:
        """What `add` takes, from a row of answers.csv."""

    def offers(self) -> Iterator[Offer[str]]:
        """The engine's offers, each question as its key."""

    def study_weights(self) -> Sequence[float]: ...

    def results(self) -> Results: ...

    def rows(self) -> Iterator[Row]:
        """The computed cells of results.csv. The first cell tells the rows apart."""

    def further(self, log: Mapping[str, Sequence[Any]]) -> Mapping[str, Iterable[Row]]:
        """By name, the computed cells of any further tables. `log` has the entries by purpose."""

    def confirmation(self, entries: Iterable[Any]) -> list[Row]:
        """The computed cells of confirmation.csv, from the answers given in a confirmation."""


@runtime_checkable
class Revisable(Protocol):
    """An analysis that can go back in the log. It is then as if it had never been further."""

    def unaffected(self, decisions: Any, entries: Sequence[Any]) -> int:
        """How many of the first entries it would read alike under these decisions.

        At 0, it takes a new analysis.
        """

    def take_back(self, entry: Any) -> None:
        """Of the entry that was added last."""

    def adopt(self, decisions: Any) -> bool:
        """Call it once only unaffected entries are left. Says whether the results may change."""


def leading(entries: Sequence[Any], is_affected: Callable[[Any], bool]) -> int:
    """How many entries come before the first that is affected."""
    return next(compress(count(), map(is_affected, entries)), len(entries))


Folded = TypeVar("Folded", bound=Analysis | Engine[Any, Any])


def fold(analysis: Folded, entries: Iterable[Any]) -> Folded:
    """The same analysis or engine, once it has taken in these answers in order."""
    for entry in entries:
        analysis.add(entry)
    return analysis


def rounded(value: float) -> float | None:
    """An estimate as it is exported. Columns hold NaN where there is none."""
    return None if np.isnan(value) else round(float(value), DIGITS)
