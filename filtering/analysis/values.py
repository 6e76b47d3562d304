"""A filtering study's settings, decisions and summary, as typed values. Free of Django."""

from typing import Annotated, Literal

from pydantic import BaseModel

from crowdsite.analysis import BaseDecisions, BaseSettings
from crowdsite.own_data import one_of
from filtering.engine.design import Sureness
from filtering.engine.findings import State
from filtering.engine.strategies import STRATEGIES


class Settings(BaseSettings):
    sureness: Sureness
    rejection_is_worse: bool
    known_percent: int = 0
    strategy: Annotated[str, one_of(STRATEGIES)]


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
    judgements: list[bool]
    fingerprint: str = ""


class Decisions(BaseDecisions):
    items: int
    criteria: list[CriterionRow]
    # Tuples, since there can be one for each item: (item, criterion, answer), (item, state, why).
    known: list[tuple[int, int, Literal["yes", "no"]]] = []
    overrides: list[tuple[int, State, str]] = []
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


class Summary(BaseModel):
    """Milestones from release 1 lack the figures that have a default."""

    kept: int
    rejected: int
    pending: int
    review: int
    imported: int
    votes: int
    votes_on_decided: int
    fixed_on_decided: int
    by_known: int = 0
    stranded: int = 0
    rejected_by_hand: int
    criteria: list[CriterionFigures]
