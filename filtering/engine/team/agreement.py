"""How well each pair of people agree, on the votes that they gave without seeing each other's."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from filtering.engine.team.tally import OUTCOMES, Outcome, Stage, Tally

SIDES = (Outcome.PASSED, Outcome.EXCLUDED)


class Agreement(NamedTuple):
    stage: Stage
    first: int
    second: int
    records: int
    agreed: int
    kappa: float | None
    """Cohen's. None where both gave one and the same answer throughout."""


class Agreements:
    def __init__(self) -> None:
        self._tables: defaultdict[tuple[Stage, int, int], Counter[tuple[Outcome, Outcome]]]
        self._tables = defaultdict(Counter)

    def note(self, tally: Tally, person: int) -> None:
        """Call it once this person's first vote is in the tally."""
        for other in tally.independent.keys() - {person}:
            first, second = sorted((person, other))
            said = OUTCOMES[tally.independent[first]], OUTCOMES[tally.independent[second]]
            if set(said) <= set(SIDES):
                self._tables[tally.stage, first, second][said] += 1

    def __iter__(self) -> Iterator[Agreement]:
        for pair, table in sorted(self._tables.items()):
            records, agreed = table.total(), sum(table[side, side] for side in SIDES)
            by_chance = sum(
                sum(table[side, any_] for any_ in SIDES) * sum(table[any_, side] for any_ in SIDES)
                for side in SIDES
            )
            room = records**2 - by_chance
            yield Agreement(
                *pair, records, agreed, (records * agreed - by_chance) / room if room else None
            )
