"""Reading a transactions file as a simulated population."""

import unicodedata
from collections import defaultdict
from pathlib import Path

from crowdsite.files.errors import BadInput
from crowdsite.files.tables import read_columns
from mining.engine.simulation.population import Population

COLUMNS = ("person", "transaction", "item")


class _Names:
    """Two spellings may be a slip or two codes, and either guess could change the true rules."""

    def __init__(self, path: Path, column: str) -> None:
        self._path, self._column = path, column
        self._known: dict[str, str] = {}
        self._lookalikes: dict[str, tuple[str, int]] = {}

    def once(self, name: str, line: int) -> str:
        """The one copy of this name that is kept."""
        if name not in self._known:
            plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
            first, where = self._lookalikes.setdefault(plain, (name, line))
            if first != name:
                raise BadInput(
                    f"{self._path}, line {line}: the {self._column} “{name}” looks like “{first}” "
                    f"on line {where}. Spell them the same, or clearly apart."
                )
            self._known[name] = name
        return self._known[name]


def read_population(path: Path, persons: int | None = None) -> Population:
    """One row per item. Where no row names a person, the transactions are dealt to `persons`."""
    people: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    persons_named, items = _Names(path, "person"), _Names(path, "item")
    for line, (person, transaction, item) in read_columns(path, COLUMNS):
        if not (transaction and item):
            raise BadInput(
                f"{path}, line {line}: the {'item' if transaction else 'transaction'} is empty."
            )
        people[persons_named.once(person, line)][transaction].append(items.once(item, line))
        if "" in people and len(people) > 1:
            raise BadInput(f"{path}, line {line}: name the person in every row, or in none.")
    if not people:
        raise BadInput(f"{path} has no transactions below its header.")
    if "" not in people:
        if persons not in (None, len(people)):
            raise BadInput(f"{path} names its own {len(people):,} persons. Leave out --persons.")
        return Population([list(own.values()) for own in people.values()])
    transactions = list(people[""].values())
    if persons is None:
        raise BadInput(
            f"{path} names no persons. Say with --persons how many share its transactions."
        )
    if persons > len(transactions):
        raise BadInput(
            f"{path} has {len(transactions):,} transactions, too few for --persons {persons}."
        )
    return Population([transactions[person::persons] for person in range(persons)])
