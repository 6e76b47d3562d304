"""Tables for statistics programs: coded variables, missing values that say why, and a codebook."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum
from typing import TypeAlias

from crowdsite.analysis import Cell
from crowdsite.files.writers import csv_chunks

LONGEST_NAME = 32
"""Stata's limit. That of SPSS is 64."""
RESERVED = re.compile(
    "all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with"  # SPSS
    r"|byte|double|float|if|in|int|long|str\d.*|strl|using"  # Stata
    "|break|else|for|function|next|repeat|while"  # R
)
YES_NO = {0: "No", 1: "Yes"}


class Gap(Enum):
    """Why there is no value, with Stata's letter for it."""

    NOT_ASKED = "a"
    SKIPPED = "b"
    NOT_APPLICABLE = "c"
    WITHHELD = "d"

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").capitalize()


Datum: TypeAlias = int | float | str | Gap


class Type(StrEnum):
    WHOLE = "whole number"
    DECIMAL = "decimal"
    TEXT = "text"
    TIME = "time"
    """In UTC, given as "2025-12-31 23:59:59". Neither it nor a text can be a `Gap`."""


class Level(StrEnum):
    NOMINAL = "nominal"
    ORDINAL = "ordinal"
    SCALE = "scale"


@dataclass(frozen=True)
class Variable:
    name: str
    label: str
    type: Type = Type.WHOLE
    level: Level = Level.NOMINAL
    codes: Mapping[int, str] = field(default_factory=dict)
    note: str = ""
    """For the codebook, which has room."""
    lowest: float = 0
    """Give it if values can be far below zero, so that none is taken for a missing one."""

    @property
    def is_numeric(self) -> bool:
        return self.type in (Type.WHOLE, Type.DECIMAL)


def flag(name: str, label: str, note: str = "") -> Variable:
    return Variable(name, label, codes=YES_NO, note=note)


def count(name: str, label: str, note: str = "") -> Variable:
    return Variable(name, label, level=Level.SCALE, note=note)


def measure(name: str, label: str, note: str = "") -> Variable:
    return Variable(name, label, Type.DECIMAL, Level.SCALE, note=note)


@dataclass(frozen=True)
class Dataset:
    title: str
    variables: Sequence[Variable]
    """With names that `named` has passed."""
    rows: Iterable[Sequence[Datum]]

    @property
    def gaps(self) -> dict[Gap, int]:
        """-99, -98 and so on, with more nines if a real value could be that low."""
        lowest, first = min(each.lowest for each in self.variables), -99
        while first + len(Gap) > lowest:
            first = 10 * first - 9
        return {gap: first + place for place, gap in enumerate(Gap)}

    def csv(self) -> Iterator[bytes]:
        gaps = self.gaps
        rows = ([gaps[x] if isinstance(x, Gap) else x for x in row] for row in self.rows)
        return csv_chunks([each.name for each in self.variables], rows)


def named(variables: Iterable[Variable], taken: Iterable[str] = ()) -> list[Variable]:
    """With distinct names that SPSS, Stata and R all accept. Earlier ones keep theirs."""
    found, used = [], set(taken)
    for variable in variables:
        plain = unicodedata.normalize("NFKD", variable.name).encode("ascii", "ignore").decode()
        stem = "_".join(re.findall("[a-z0-9]+", plain.lower()))
        if not stem[:1].isalpha() or RESERVED.fullmatch(stem):
            stem = f"v_{stem}"
        name, number = stem[:LONGEST_NAME].rstrip("_"), 1
        while name in used:
            end = f"_{(number := number + 1)}"
            name = stem[: LONGEST_NAME - len(end)] + end
        used.add(name)
        found.append(replace(variable, name=name))
    return found


def codebook(datasets: Mapping[str, Dataset]) -> Iterator[bytes]:
    """A row for each variable, and below it one for each code. No text is cut short here."""

    def rows(file: str, dataset: Dataset) -> Iterator[list[Cell]]:
        yield [file, None, dataset.title, *[None] * 6]
        for gap, code in dataset.gaps.items():
            note = "A missing value, in any numeric variable."
            yield [file, *[None] * 4, code, f".{gap.value}", gap.label, note]
        for each in dataset.variables:
            yield [file, each.name, each.label, each.type, each.level, *[None] * 3, each.note]
            for code, meaning in each.codes.items():
                yield [file, each.name, *[None] * 3, code, None, meaning, None]

    header = ["file", "variable", "label", "type", "level", "code", "stata_code", "meaning", "note"]
    return csv_chunks(header, (row for each in datasets.items() for row in rows(*each)))
