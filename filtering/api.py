"""The filtering engine on a researcher's own votes. docs/python.md has an example."""

from collections.abc import Collection, Hashable, Iterable
from typing import Any

from pydantic import BaseModel, Field

from crowdsite.analysis import Plain, Row, fold
from crowdsite.files.errors import BadInput
from crowdsite.own_data import checked, own_rows
from filtering.analysis import keys
from filtering.analysis.fold import Entry, FilteringAnalysis
from filtering.analysis.text import shown_text
from filtering.analysis.values import CriterionRow, Decisions, Settings
from filtering.engine.design import MAX_CRITERIA, Sureness
from filtering.engine.strategies import DEFAULT_STRATEGY
from filtering.engine.text.reading import FIND_PERCENT
from filtering.engine.text.terms import terms_of


class OwnVote(BaseModel):
    participant: Hashable = Field(description="a number or a text")
    item: Hashable = Field(description="a number or a text")
    criterion: Hashable = Field(description="a number or a text")
    vote: float = Field(strict=True, ge=-3, le=3, description="a number from -3 to 3")


class OwnItem(BaseModel, coerce_numbers_to_str=True):
    item: Hashable = Field(description="a number or a text")
    title: str = Field(default="", description="a text")
    text: str = Field(default="", description="a text")


def screen(
    votes: Iterable[Plain],
    *,
    items: Iterable[Plain] | None = None,
    criteria: Iterable[str] = (),
    find_percent: int = FIND_PERCENT,
    seed: int = 0,
    must_be_no: Collection[str] = (),
    sureness: str = Sureness.STANDARD,
    rejection_is_worse: bool = False,
    strategy: str = DEFAULT_STRATEGY,
) -> list[Row]:
    """A row for each item: its decision, lean, failed criterion, probability and votes.

    A vote has an `item`, a `criterion`, a `participant`, and a `vote` from -3 (no, totally sure)
    through 0 (cannot tell) to 3. An item is kept if every criterion is yes, or no as required.

    `items` gives every item's `title` and `text`, read or not. Each row then also has
    `ask_next`, the criterion to ask about, and `turn`, the item's place in the queue.
    """
    options: dict[str, object] = {
        "strategy": strategy,
        "sureness": sureness,
        "rejection_is_worse": rejection_is_worse,
    }
    options |= {"use_text": items is not None, "find_percent": find_percent, "seed": seed}
    settings, texts = checked(Settings, options), _texts(() if items is None else items)
    people: dict[Hashable, int] = {}
    numbers: dict[Any, int] = {item: number for number, item in enumerate(texts, 1)}
    asked: dict[Any, int] = {text: n for n, text in enumerate(dict.fromkeys(criteria), 1)}
    entries: dict[tuple[int, int, int], Entry] = {}
    for place, row in own_rows(OwnVote, votes):
        person = people.setdefault(row.participant, len(people) + 1)
        if items is not None and row.item not in texts:
            raise BadInput(f"{place}: the item {row.item!r:.80} is not among the items.")
        item = numbers.setdefault(row.item, len(numbers) + 1)
        criterion = asked.setdefault(row.criterion, len(asked) + 1)
        if not row.vote.is_integer():
            raise BadInput(f"{place}: vote must be a whole number, not {row.vote}.")
        if (person, item, criterion) in entries:
            raise BadInput(f"{place}: this participant has voted on this pair before.")
        entries[person, item, criterion] = Entry(person, item, criterion, 1, int(row.vote))
    if len(asked) > MAX_CRITERIA:
        raise BadInput(f"There are {len(asked)} criteria, and the limit is {MAX_CRITERIA}.")
    if unknown := [text for text in must_be_no if text not in asked]:
        known = ", ".join(map(str, asked))
        raise BadInput(f"Each entry of must_be_no must be one of {known}, not {unknown[0]!r}.")
    wanted = [
        CriterionRow(number=number, text=str(text), wanted="no" if text in must_be_no else "yes")
        for text, number in asked.items()
    ]
    decisions = Decisions(items=len(numbers), criteria=wanted)
    analysis = fold(
        FilteringAnalysis(settings, decisions, map(terms_of, texts.values())), entries.values()
    )
    names: dict[object, str] = {number: text for text, number in asked.items()}
    rows: list[Row] = [
        {
            "item": item,
            **{name: cells[name] for name in ("decision", "leans_to_keep", "probability")},
            "failed_criterion": names.get(cells["failed_criterion"]),
            "votes": sum(int(cells[f"votes_{number}"] or 0) for number in asked.values()),
        }
        for item, cells in zip(numbers, analysis.rows(), strict=True)
    ]
    if items is not None:
        queue: dict[int, int] = {}
        for offer in analysis.offers():
            item, criterion, _ = keys.decode(offer.question)
            queue.setdefault(item, criterion)
        for each in rows:
            each.update(turn=None, ask_next=None)
        for turn, (item, criterion) in enumerate(queue.items(), 1):
            rows[item - 1].update(turn=turn, ask_next=names[criterion])
    return rows


def _texts(items: Iterable[Plain]) -> dict[Hashable, str]:
    texts: dict[Hashable, str] = {}
    for place, row in own_rows(OwnItem, items):
        if row.item in texts:
            raise BadInput(f"{place} of the items: {row.item!r:.80} is listed twice.")
        texts[row.item] = shown_text(row.title, row.text, {})
    return texts
