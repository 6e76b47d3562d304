"""A mining study's settings, decisions and summary, as typed values. Free of Django."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from crowdsite.analysis import BaseDecisions, BaseSettings
from crowdsite.own_data import one_of
from mining.analysis.scales import DAYS, RAREST
from mining.analysis.vocabulary import TermRow
from mining.engine.findings import Prediction
from mining.engine.strategies import STRATEGIES

Threshold = Annotated[float, Field(gt=0, lt=1, description="between 0 and 1")]


class Settings(BaseSettings):
    support: Threshold
    confidence: Threshold
    unit: str = DAYS
    period: Annotated[str, one_of(list(RAREST))] = "year"
    max_size: Literal[2, 3, 4]
    screen: bool
    approve_after: int | None = None
    frequencies: list[str] = []
    confidences: list[str] = []
    strategy: Annotated[str, one_of(STRATEGIES)]
    open_share: float | None = None
    open_decay: float | None = None


class FrozenRules(BaseModel):
    support: float
    confidence: float
    stepwise: bool = False
    last_answer: int | None = None
    rules: list[str]


class When(StrEnum):
    """When a hypothesis was listed."""

    BEFORE = "before launch"
    AFTER = "after launch"
    UNKNOWN = "not recorded"


class Hypothesis(BaseModel):
    key: str
    listed: When
    people: int = 0
    """How many it is put to: `EVERYONE`, or 0 for as many as the strategy finds useful."""
    planned: int = 0
    """The same, at launch."""
    removed: bool = False


class WavePlan(BaseModel):
    number: int
    rules: list[str]
    last_participant: int
    """Nobody with a higher number was invited."""
    left_out: list[int] = []
    """Of this wave alone, for failed attention checks."""


class Decisions(BaseDecisions):
    rules: list[str]
    hypotheses: list[Hypothesis] = []
    """More on each of those rules, and those that were listed before launch and removed since."""
    confirmation: FrozenRules | None = None
    waves: list[WavePlan] = []
    terms: list[TermRow]


class Summary(BaseModel):
    significant: int
    promising: int = 0
    undecided: int
    unlikely: int = 0
    not_significant: int
    expected_errors: float
    respondents: int
    screened: int
    """The people who are left out as careless."""
    counted: int
    held_back: int
    prediction: Prediction | None = None
    differing: int = 0
    """The rules that differ between the groups that the study compares."""
    last_answer: int = 0
    """The number of the last that the engine has been given."""
