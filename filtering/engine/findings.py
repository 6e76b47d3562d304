"""What a filtering engine concludes."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from crowdsite.engine.arrays import Floats
from crowdsite.engine.asking import Engine
from filtering.engine.text.prior import Curve, Scores
from filtering.engine.text.queue import Progress
from filtering.engine.votes import Pair, Vote


class State(StrEnum):
    KEPT = "kept"
    REJECTED = "rejected"
    PENDING = "pending"
    REVIEW = "review"
    """The crowd could not settle it, and is asked no more."""
    UNREAD = "unread"
    """Set aside with no vote, since a random sample has shown that enough was found."""
    WITHDRAWN = "withdrawn"
    """A duplicate, or a record that was removed. It is not screened, and never excluded."""


@dataclass(frozen=True, slots=True)
class ItemStatus:
    """Where one item stands."""

    state: State
    passes: bool
    """The decision, or for an undecided item the lean. An exact tie leans to no."""
    failed: int | None
    """The criterion that rejected it."""
    probability: float
    """That it meets every criterion."""
    chances: tuple[float, ...]
    """That it meets each criterion."""
    votes: tuple[int, ...]
    """How many it has had on each criterion."""


@dataclass(frozen=True, slots=True)
class CriterionSummary:
    selectivity: float
    """The estimated share of items that fail it."""
    tickets: float
    """Its share of the lottery's tickets. The criteria's shares add up to 1."""
    ambiguity: float | None
    """The mean entropy, in bits, of the yes and no votes on an item. None without such pairs."""
    votes: int


@dataclass(frozen=True, slots=True)
class VoterSummary:
    person: int
    sensitivity: float
    specificity: float


@dataclass(frozen=True, slots=True)
class TextSummary:
    priors: Floats
    """By item and criterion, the chance from its words alone, if those are of any use."""
    scores: Sequence[Scores]
    curves: Sequence[Curve]
    """By criterion."""
    progress: Progress


@dataclass(frozen=True, slots=True)
class Findings:
    items: Sequence[ItemStatus]
    criteria: Sequence[CriterionSummary]
    voters: Sequence[VoterSummary] = ()
    """Empty where the strategy treats all voters alike."""
    text: TextSummary | None = None
    """None where the items' words are not read."""


class Filter(Engine[Pair, Vote], Protocol):
    def void(self, item: int) -> None:
        """Take note that the log's next vote is on this item, and does not count."""

    def findings(self) -> Findings:
        """What all the votes so far say."""
