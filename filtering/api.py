"""The filtering engine on a researcher's own votes. docs/python.md has an example."""

from collections.abc import Collection, Hashable, Iterable
from typing import Any

from pydantic import BaseModel, Field

from crowdsite.analysis import Plain, Row, fold
from crowdsite.files.errors import BadInput
from crowdsite.own_data import checked, own_rows
from filtering.analysis.fold import Entry, FilteringAnalysis
from filtering.analysis.values import CriterionRow, Decisions, Settings
from filtering.engine.design import MAX_CRITERIA, Sureness
from filtering.engine.strategies import DEFAULT_STRATEGY


class OwnVote(BaseModel):
    participant: Hashable = Field(description="a number or a text")
    item: Hashable = Field(description="a number or a text")
    criterion: Hashable = Field(description="a number or a text")
    vote: float = Field(strict=True, ge=-3, le=3, description="a number from -3 to 3")


def screen(
    votes: Iterable[Plain],
    *,
    must_be_no: Collection[str] = (),
    sureness: str = Sureness.STANDARD,
    rejection_is_worse: bool = False,
    strategy: str = DEFAULT_STRATEGY,
) -> list[Row]:
    """A row for each item: its decision, lean, failed criterion, probability and votes.

    A vote has an `item`, a `criterion`, a `participant`, and a `vote` from -3 (no, totally sure)
    through 0 (cannot tell) to 3. An item is kept if every criterion is yes, or no as required.
    """
    options = {"strategy": strategy, "sureness": sureness, "rejection_is_worse": rejection_is_worse}
    settings = checked(Settings, options)
    people: dict[Hashable, int] = {}
    items: dict[Any, int] = {}
    criteria: dict[Any, int] = {}
    entries: dict[tuple[int, int, int], Entry] = {}
    for place, row in own_rows(OwnVote, votes):
        person = people.setdefault(row.participant, len(people) + 1)
        item = items.setdefault(row.item, len(items) + 1)
        criterion = criteria.setdefault(row.criterion, len(criteria) + 1)
        if not row.vote.is_integer():
            raise BadInput(f"{place}: vote must be a whole number, not {row.vote}.")
        if (person, item, criterion) in entries:
            raise BadInput(f"{place}: this participant has voted on this pair before.")
        entries[person, item, criterion] = Entry(person, item, criterion, 1, int(row.vote))
    if len(criteria) > MAX_CRITERIA:
        raise BadInput(f"There are {len(criteria)} criteria, and the limit is {MAX_CRITERIA}.")
    if unknown := [text for text in must_be_no if text not in criteria]:
        known = ", ".join(map(str, criteria))
        raise BadInput(f"Each entry of must_be_no must be one of {known}, not {unknown[0]!r}.")
    wanted = [
        CriterionRow(number=number, wanted="no" if text in must_be_no else "yes")
        for text, number in criteria.items()
    ]
    decisions = Decisions(items=len(items), criteria=wanted)
    analysis = fold(FilteringAnalysis(settings, decisions), entries.values())
    names: dict[object, str] = {number: text for text, number in criteria.items()}
    return [
        {
            "item": item,
            **{name: cells[name] for name in ("decision", "leans_to_keep", "probability")},
            "failed_criterion": names.get(cells["failed_criterion"]),
            "votes": sum(int(cells[f"votes_{number}"] or 0) for number in criteria.values()),
        }
        for item, cells in zip(items, analysis.rows(), strict=True)
    ]
