"""Reading a transactions file as a simulated population."""

import sys
from collections import defaultdict
from pathlib import Path

from crowdsite.files.errors import BadInput
from crowdsite.files.tables import read_columns
from mining.engine.population import Population

COLUMNS = ("person", "transaction", "item")


def read_population(path: Path, persons: int | None = None) -> Population:
    """One row per item. Where no row names a person, the transactions are dealt to `persons`."""
    people: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for line, (person, transaction, item) in read_columns(path, COLUMNS):
        if not (transaction and item):
            raise BadInput(
                f"{path}, line {line}: the {'item' if transaction else 'transaction'} is empty."
            )
        people[person][transaction].append(sys.intern(item))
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
