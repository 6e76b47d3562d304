"""A filtering study's settings, decisions and summary, as typed values. Free of Django."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from crowdsite.analysis import BaseDecisions, BaseSettings, Plain
from crowdsite.own_data import one_of
from filtering.engine.design import Sureness
from filtering.engine.findings import State
from filtering.engine.strategies import STRATEGIES
from filtering.engine.team.agreement import Agreement
from filtering.engine.team.screening import Standing
from filtering.engine.text.reading import LOWEST_PERCENT
from filtering.engine.text.stop import EVERY_ITEM, Stop


class Settings(BaseSettings):
    sureness: Sureness
    rejection_is_worse: bool
    # A bundle from release 1 names neither, and did without.
    use_text: bool = False
    find_percent: int = Field(
        default=EVERY_ITEM,
        ge=LOWEST_PERCENT,
        le=EVERY_ITEM,
        description=f"a whole number from {LOWEST_PERCENT} to {EVERY_ITEM}",
    )
    known_percent: int = 0
    strategy: Annotated[str, one_of(STRATEGIES)]

    @property
    def reads_text(self) -> bool:
        return self.use_text and self.strategy == "bayes"


class ReviewSettings(BaseSettings):
    checked_percent: int = Field(ge=0, le=100, description="a whole number from 0 to 100")
    full_text_people: Literal[1, 2]
    pilot: int = Field(ge=0, description="a whole number")
    reasons: list[str] = []
    words_for: list[str] = []
    words_against: list[str] = []
    use_text: bool
    find_percent: int = Field(ge=LOWEST_PERCENT, le=EVERY_ITEM)

    @property
    def reads_text(self) -> bool:
        return self.use_text

    def table(self) -> Plain:
        """An empty list is written too, or the usual reasons would take its place."""
        return self.model_dump(mode="json")


class CriterionRow(BaseModel):
    number: int
    version: int = 1
    text: str = ""
    wanted: Literal["yes", "no"]


class EndedAudit(BaseModel):
    kept: int
    rejected: int
    sample: list[int]
    sample_kept: list[int]
    unread: int = 0
    sample_unread: list[int] = []
    judgements: list[bool]
    fingerprint: str = ""


class Decisions(BaseDecisions):
    items: int
    criteria: list[CriterionRow]
    # Tuples, since there can be one for each item: (item, criterion, answer), (item, state, why).
    known: list[tuple[int, int, Literal["yes", "no"]]] = []
    overrides: list[tuple[int, State, str]] = []
    batches: list[int] = []
    """How many items there were, each time that more were added after the first vote."""
    must_read: list[int] = []
    duplicates: list[tuple[int, int]] = []
    """Each with the item that it was merged into."""
    removed: list[int] = []
    team: int | None = None
    audits: list[EndedAudit] = []


class CriterionFigures(BaseModel):
    selectivity: float
    tickets: float
    ambiguity: float | None
    votes: int
    rejected: int
    flagged: bool
    compared: int
    contradicted: int


class TextFigures(BaseModel):
    earned: list[bool]
    """By criterion, whether the words count in decisions."""
    left: float
    """How many of the unread and pending items the model expects to pass."""
    percent: int
    stop: Stop | None


class Summary(BaseModel):
    """Milestones from release 1 lack the figures that have a default."""

    kept: int
    rejected: int
    pending: int
    review: int
    unread: int = 0
    withdrawn: int = 0
    imported: int
    """Without those that are withdrawn."""
    votes: int
    votes_on_decided: int
    fixed_on_decided: int
    by_known: int = 0
    stranded: int = 0
    rejected_by_hand: int
    criteria: list[CriterionFigures]
    text: TextFigures | None = None


class ReviewSummary(BaseModel):
    counts: dict[Standing, int]
    reasons: list[str]
    """What the column of reasons stands for. The first is empty."""
    agreements: list[Agreement]
    is_ordered: bool
    """Whether the records' words set the order."""
    stop: Stop | None
