"""The mining engine on a researcher's own answers. docs/python.md has an example."""

from collections.abc import Hashable, Iterable
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from crowdsite.analysis import Plain, Row, fold
from crowdsite.files.errors import BadInput
from crowdsite.own_data import checked, own_rows
from mining.analysis.fold import Entry, MiningAnalysis
from mining.analysis.values import Decisions, Settings
from mining.engine.strategies import DEFAULT_STRATEGY


def _as_terms(side: object) -> list[str]:
    return sorted(map(str, side)) if isinstance(side, list | tuple | set) else [str(side)]


Share = Annotated[float, Field(strict=True, ge=0, le=1, description="a number from 0 to 1")]


class OwnAnswer(BaseModel):
    participant: Hashable = Field(description="a number or a text")
    condition: Annotated[list[str], BeforeValidator(_as_terms)] = Field(alias="if")
    outcome: Annotated[list[str], BeforeValidator(_as_terms)] = Field(alias="then")
    frequency: Share
    confidence: Share
    open: Any = False

    @model_validator(mode="before")
    @classmethod
    def _never_needs_no_confidence(cls, cells: Plain) -> Plain:
        return cells if cells.get("frequency") else {**cells, "confidence": 0}


def mine(
    answers: Iterable[Plain],
    support: float,
    confidence: float,
    *,
    max_size: int = 3,
    strategy: str = DEFAULT_STRATEGY,
) -> list[Row]:
    """A row for each rule, most probable first, with the estimates of a study's results.csv.

    An answer has a `participant`, `if` and `then` (a term or a list of terms), a `frequency`, and
    unless that is 0, a `confidence`. `open` is true where the person named the rule themselves.
    """
    options = {"support": support, "confidence": confidence, "max_size": max_size}
    # The check for careless answers knows only the site's dropdowns.
    settings = checked(Settings, {**options, "strategy": strategy, "screen": False})
    people: dict[Hashable, int] = {}
    terms: dict[str, int] = {}
    entries = []
    for place, row in own_rows(OwnAnswer, answers):
        named = row.condition + row.outcome
        if not (row.condition and row.outcome and len(set(named)) == len(named) <= max_size):
            limit = f"at most {max_size} different terms"
            raise BadInput(f"{place}: a rule has two sides, and {limit}.")
        ids = tuple(terms.setdefault(text, len(terms) + 1) for text in named)
        sides = ids[: len(row.condition)], ids[len(row.condition) :]
        person = people.setdefault(row.participant, len(people) + 1)
        follows = row.confidence if row.frequency else None
        entries.append(Entry(person, sides, row.frequency, follows, bool(row.open)))
    listed = {"status": "approved", "merged_into": None, "role": "either", "starting": False}
    vocabulary = [{"id": id_, "text": text, **listed} for text, id_ in terms.items()]
    asked = dict.fromkeys(entry.key for entry in entries if not entry.volunteered)
    decisions = checked(Decisions, {"terms": vocabulary, "rules": list(asked)})
    return list(fold(MiningAnalysis(settings, decisions), entries).rows())
