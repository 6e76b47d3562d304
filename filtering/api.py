"""The filtering engine on a researcher's own votes. docs/python.md has an example."""

from collections.abc import Collection, Hashable, Iterable

from crowdsite.analysis import Plain, Row
from crowdsite.files.errors import BadInput
from crowdsite.own_data import one_of, own_rows
from filtering.analysis.fold import Entry, FilteringAnalysis
from filtering.engine.design import MAX_CRITERIA, Sureness
from filtering.engine.strategies import DEFAULT_STRATEGY, STRATEGIES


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
    one_of("strategy", strategy, STRATEGIES)
    one_of("sureness", sureness, list(Sureness))
    people: dict[Hashable, int] = {}
    items: dict[str | int, int] = {}
    criteria: dict[str, int] = {}
    entries: dict[tuple[int, int, int], Entry] = {}
    for row in own_rows(votes):
        person = people.setdefault(row.need("participant"), len(people) + 1)
        item = items.setdefault(row.need("item"), len(items) + 1)
        criterion = criteria.setdefault(row.need("criterion"), len(criteria) + 1)
        if not (value := row.number("vote", -3, 3)).is_integer():
            raise BadInput(f"{row.place}: vote must be a whole number, not {value}.")
        if (person, item, criterion) in entries:
            raise BadInput(f"{row.place}: this participant has voted on this pair before.")
        entries[person, item, criterion] = Entry(person, item, criterion, 1, int(value))
    if len(criteria) > MAX_CRITERIA:
        raise BadInput(f"There are {len(criteria)} criteria, and the limit is {MAX_CRITERIA}.")
    for text in must_be_no:
        one_of("Each entry of must_be_no", text, criteria)
    wanted = [{"version": 1, "wanted": "no" if text in must_be_no else "yes"} for text in criteria]
    settings = {"strategy": strategy, "sureness": sureness, "seed": 0}
    undecided: Plain = {"known": [], "overrides": [], "left_out": [], "audits": [], "team": None}
    analysis = FilteringAnalysis(
        {**settings, "rejection_is_worse": rejection_is_worse},
        {"items": len(items), "criteria": wanted, **undecided},
    )
    for entry in entries.values():
        analysis.add(entry)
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
