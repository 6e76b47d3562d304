"""From a study's settings, decisions and answers to its results, free of Django.

Each kind wraps its engine in an `Analysis`. The site feeds it from the database and `replay`
feeds it from a bundle, so the two cannot drift apart.
"""

import io
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Protocol, TypeAlias, TypeVar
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

    def arrays(self) -> dict[Reason, NDArray[np.int64]]:
        return {why: np.array(numbers, np.int64) for why, numbers in self.items() if numbers}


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

    def confirmation(self, entries: Iterable[Any]) -> list[Row]:
        """The computed cells of confirmation.csv, from the answers given in a confirmation."""


Folded = TypeVar("Folded", bound=Analysis | Engine[Any, Any])


def fold(analysis: Folded, entries: Iterable[Any]) -> Folded:
    """The same analysis or engine, once it has taken in these answers in order."""
    for entry in entries:
        analysis.add(entry)
    return analysis


def rounded(value: float) -> float | None:
    """An estimate as it is exported. Columns hold NaN where there is none."""
    return None if np.isnan(value) else round(float(value), DIGITS)
