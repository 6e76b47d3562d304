"""Reading a folder of recorded votes: votes.csv, truth.csv and, if it is there, items.csv."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from crowdsite.files.errors import BadInput
from crowdsite.files.sheets import Row
from crowdsite.files.tables import read_columns
from filtering.analysis.text import shown_text
from filtering.engine.simulation.replay import Ballot, Recording
from filtering.engine.votes import Pair

ANSWERS = {"yes": True, "no": False}


def read_recording(folder: Path, *, with_texts: bool = True) -> Recording:
    """Items and criteria are numbered in the order of truth.csv, which must cover every pair."""
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder. Name one that holds votes.csv and truth.csv.")
    items, criteria, truth = _read_truth(folder / "truth.csv")
    path = folder / "votes.csv"
    people: dict[str | int, int] = {}
    cast: dict[Pair, dict[int, Ballot]] = {}
    for line, cells in _rows(path, ("item", "criterion", "participant", "vote")):
        item, criterion, participant, vote = cells
        for kind, name, names in (("item", item, items), ("criterion", criterion, criteria)):
            if name not in names:
                raise BadInput(
                    f"{path}, line {line}: the {kind} {quoted(name)} is not in truth.csv."
                )
        # A vote without a name is from a person of its own. Only a person's first vote counts.
        person = people.setdefault(participant or line, len(people))
        ballot = Ballot(person, _value(vote, f"{path}, line {line}"))
        cast.setdefault(Pair(items[item], criteria[criterion]), {}).setdefault(person, ballot)
    return Recording(
        items=list(items),
        criteria=list(criteria),
        ballots={pair: list(ballots.values()) for pair, ballots in cast.items()},
        truth=truth,
        named=any(isinstance(name, str) for name in people),
        texts=_read_texts(folder / "items.csv", items)
        if with_texts and (folder / "items.csv").exists()
        else (),
    )


def quoted(text: str) -> str:
    """For a message. Control characters are spelled out, so that a terminal does not obey them."""
    return "“" + "".join(each if each.isprintable() else repr(each)[1:-1] for each in text) + "”"


def _read_truth(path: Path) -> tuple[dict[str, int], dict[str, int], dict[Pair, bool]]:
    items: dict[str, int] = {}
    criteria: dict[str, int] = {}
    truth: dict[Pair, bool] = {}
    for line, (item, criterion, word) in _rows(path, ("item", "criterion", "truth")):
        if (answer := ANSWERS.get(word.casefold())) is None:
            raise BadInput(f"{path}, line {line}: the truth must be yes or no, not {quoted(word)}.")
        pair = Pair(
            items.setdefault(item, len(items)), criteria.setdefault(criterion, len(criteria))
        )
        if truth.setdefault(pair, answer) != answer:
            raise BadInput(
                f"{path}, line {line}: an earlier line gives {quoted(item)} the opposite answer "
                f"on {quoted(criterion)}."
            )
    for item, row in items.items():
        for criterion, column in criteria.items():
            if Pair(row, column) not in truth:
                raise BadInput(f"{path} has no answer for {quoted(item)} on {quoted(criterion)}.")
    return items, criteria, truth


def _read_texts(path: Path, items: Collection[str]) -> list[str]:
    texts: dict[str, str] = {}
    for line, (item, title, text) in read_columns(path, ("item", "title", "text")):
        if texts.setdefault(item, shown := shown_text(title, text, {})) != shown:
            raise BadInput(
                f"{path}, line {line}: an earlier line gives {quoted(item)} another text."
            )
    if missing := [item for item in items if item not in texts]:
        raise BadInput(f"{path} has no row for {quoted(missing[0])}, which is in truth.csv.")
    return [texts[item] for item in items]


def _rows(path: Path, columns: Sequence[str]) -> Iterator[Row]:
    """At least one row, each with an item and a criterion in its first two cells."""
    row = None
    for row in read_columns(path, columns):
        for column, cell in zip(columns[:2], row.cells, strict=False):
            if not cell:
                raise BadInput(f"{path}, line {row.line}: the {column} is empty.")
        yield row
    if row is None:
        raise BadInput(f"{path} has no rows below its header.")


def _value(text: str, place: str) -> int:
    try:
        if (number := float(text.replace("−", "-"))) in range(-3, 4):
            return int(number)
    except ValueError:
        pass
    raise BadInput(f"{place}: a vote must be a whole number from -3 to 3, not {quoted(text)}.")
