"""A rule as the site stores it: "[3][7]>[12]" says that terms 3 and 7 lead to term 12."""

import re
from collections.abc import Iterable, Mapping
from typing import TypeAlias

Sides: TypeAlias = tuple[tuple[int, ...], tuple[int, ...]]
"""The ids of a condition's terms, and of its outcome's."""

_ID = re.compile(r"\d+")


def tag(term_id: int) -> str:
    """Every key with this term contains its tag."""
    return f"[{term_id}]"


def encode(condition: Iterable[int], outcome: Iterable[int]) -> str:
    return ">".join("".join(map(tag, sorted(set(side)))) for side in (condition, outcome))


def decode(key: str) -> Sides:
    condition, _, outcome = key.partition(">")
    return tuple(map(int, _ID.findall(condition))), tuple(map(int, _ID.findall(outcome)))


def worded(sides: Sides, texts: Mapping[int, str]) -> list[list[str]]:
    return [[texts[id_] for id_ in side] for side in sides]


def ids(key: str) -> list[int]:
    return [int(each) for each in _ID.findall(key)]


def to_slug(sides: Sides) -> str:
    """The same rule in an address: "3-7-then-12"."""
    return "-".join(map(str, (*sides[0], "then", *sides[1])))


def from_slug(slug: str) -> Sides:
    return decode(slug.replace("then", ">"))


def merged(sides: Sides, roots: Mapping[int, int]) -> Sides:
    """A term that a merge puts on both sides leaves the outcome, where it says nothing."""
    condition, outcome = ({roots[id_] for id_ in side} for side in sides)
    return tuple(sorted(condition)), tuple(sorted(outcome - condition))
