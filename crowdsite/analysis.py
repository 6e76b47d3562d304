"""From a study's settings, decisions and answers to its results, free of Django.

Each kind wraps its engine in an `Analysis`. The site feeds it from the database and `replay`
feeds it from a bundle, so the two cannot drift apart.
"""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeAlias
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.typing import NDArray

from crowdsite.engine.asking import Offer

ENGINE_VERSION = 1
"""Raise it with any change that makes an engine give other results from the same answers."""
DIGITS = 6
"""The decimal places of an exported estimate."""

Cell: TypeAlias = str | int | float | bool | None
Row: TypeAlias = dict[str, Cell]
Plain: TypeAlias = Mapping[str, Any]
"""Data as TOML or JSON holds it."""


@dataclass(frozen=True)
class Results:
    """What the answers say. A refit moves every row, so rows are kept as columns, in one piece."""

    summary: Plain = field(default_factory=dict)
    """A few figures for the whole study. Their history is kept."""
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    people: Plain = field(default_factory=dict)
    """What the engine makes of each participant, by their number."""
    complete: bool = False
    """Whether nothing is left to ask."""

    def pack_columns(self) -> bytes:
        """As `np.savez_compressed` would, but quickly: a busy study stores them every second."""
        with ZipFile(buffer := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for name, column in self.columns.items():
                with archive.open(f"{name}.npy", "w") as file:
                    np.save(file, column, allow_pickle=False)
        return buffer.getvalue()

    @staticmethod
    def unpack_columns(packed: bytes) -> dict[str, NDArray[Any]]:
        with np.load(io.BytesIO(packed)) as columns:
            return dict(columns)


class Analysis(Protocol):
    """Made from a study file's settings and the researcher's decisions."""

    def add(self, entry: Any) -> None:
        """Take in the log's next answer."""

    def entry(self, row: Plain) -> Any:
        """What `add` takes, from a row of answers.csv."""

    def offers(self) -> Iterator[Offer[str]]:
        """The engine's offers, each question as its key."""

    def odds(self) -> Sequence[float]: ...

    def results(self) -> Results: ...

    def rows(self) -> Iterator[Row]:
        """The computed cells of results.csv. The first cell tells the rows apart."""

    def confirmation(self, entries: Iterable[Any]) -> list[Row]:
        """The computed cells of confirmation.csv, from the answers given in a confirmation."""


def rounded(value: float) -> float | None:
    """An estimate as it is exported. Columns hold NaN where there is none."""
    return None if np.isnan(value) else round(float(value), DIGITS)
