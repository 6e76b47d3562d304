"""A team's two stages as a fold over the log: titles and abstracts, and then full texts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from heapq import nsmallest

import numpy as np
from numpy.typing import NDArray

from crowdsite.engine.asking import Offer
from crowdsite.engine.seeds import generator
from filtering.engine.board import ITEM_SPAN
from filtering.engine.team.agreement import Agreements
from filtering.engine.team.ordering import LikeliestFirst, RandomOrder
from filtering.engine.team.tally import Ballot, Outcome, Stage, Tally
from filtering.engine.text.reading import Reading

EVERYONE = 1000
"""The quota of a pilot record."""
FRESH_FULL_TEXTS = 500
"""So many are offered at a time, which leaves room for the other stage's offers."""
RANKS = {Stage.FULL_TEXT: range(2 * ITEM_SPAN), Stage.ABSTRACT: range(2 * ITEM_SPAN, 2**62)}


class Standing(StrEnum):
    TO_SCREEN = "to screen"
    CONFLICT = "conflict on title and abstract"
    EXCLUDED = "excluded on title and abstract"
    UNREAD = "set aside, unread"
    TO_ASSESS = "full text to assess"
    FULL_TEXT_CONFLICT = "conflict on full text"
    NOT_RETRIEVED = "not retrieved"
    FULL_TEXT_EXCLUDED = "excluded on full text"
    INCLUDED = "included"
    WITHDRAWN = "withdrawn"
    """A duplicate, or removed before the screening."""


STANDINGS = list(Standing)
CODES = {standing: code for code, standing in enumerate(STANDINGS)}
BY_OUTCOME = {
    (Stage.ABSTRACT, Outcome.WAITING): Standing.TO_SCREEN,
    (Stage.ABSTRACT, Outcome.CONFLICT): Standing.CONFLICT,
    (Stage.ABSTRACT, Outcome.EXCLUDED): Standing.EXCLUDED,
    (Stage.FULL_TEXT, Outcome.WAITING): Standing.TO_ASSESS,
    (Stage.FULL_TEXT, Outcome.CONFLICT): Standing.FULL_TEXT_CONFLICT,
    (Stage.FULL_TEXT, Outcome.NOT_RETRIEVED): Standing.NOT_RETRIEVED,
    (Stage.FULL_TEXT, Outcome.EXCLUDED): Standing.FULL_TEXT_EXCLUDED,
    (Stage.FULL_TEXT, Outcome.PASSED): Standing.INCLUDED,
}


@dataclass(frozen=True)
class TeamDesign:
    items: int
    seed: int = 0
    checked_percent: int = 100
    """Of the titles and abstracts, the random share that a second person screens."""
    full_text_people: int = 2
    pilot: int = 0
    """The papers of so many random records, of the first `pilot_among`, go to everyone."""
    pilot_among: int = ITEM_SPAN
    reasons: Sequence[str] = ()
    withdrawn: frozenset[int] = frozenset()
    heads: Mapping[int, int] = field(default_factory=dict)
    """For each duplicate, the record that is screened for its paper."""
    reading: Reading | None = None
    """With all the criteria as one question."""


def deciding(abstract: Tally, full_text: Tally) -> Tally:
    """Votes on a full text count only while its title and abstract pass."""
    return full_text if abstract.outcome is Outcome.PASSED else abstract


class TeamScreening:
    def __init__(self, design: TeamDesign) -> None:
        self._design, items, withdrawn = design, design.items, design.withdrawn
        luck = generator(design.seed, "pilot").random(min(items, design.pilot_among)).tolist()
        # Duplicates are drawn too, or each merge would draw the pilot anew.
        screened = (n for n in range(len(luck)) if design.heads.get(n, n) not in withdrawn)
        drawn = nsmallest(design.pilot, screened, key=luck.__getitem__)
        self.pilot = list(dict.fromkeys(design.heads.get(n, n) for n in drawn))
        is_checked = 100 * generator(design.seed, "checked").random(items) < design.checked_percent
        is_checked[self.pilot] = True
        self.needed = (1 + is_checked).astype(np.int8)
        """By record, the votes that its title and abstract need."""
        self._order = (
            LikeliestFirst(design.reading, design.seed, withdrawn)
            if design.reading and design.reading.is_possible
            else RandomOrder(items, design.seed, withdrawn)
        )
        self.progress, self.agreements = self._order.progress, Agreements()
        self._merged = set(design.heads.values())
        self._tallies: dict[tuple[int, Stage], Tally] = {}
        self._standings = np.full(items, CODES[Standing.TO_SCREEN], np.int8)
        self._standings[list(withdrawn)] = CODES[Standing.WITHDRAWN]
        self.reasons: dict[int, str] = {}
        """Of the excluded records that have one."""
        self.votes = np.zeros((items, len(Stage)), np.int16)
        self.blind: dict[tuple[int, Stage], list[int]] = {}
        """The numbers of the ballots that nobody else may see yet."""

    def tally(self, item: int, stage: Stage) -> Tally:
        needed = self.needed[item] if stage is Stage.ABSTRACT else self._design.full_text_people
        return self._tallies.get((item, stage)) or Tally(stage, int(needed))

    def add(self, item: int, stage: Stage, ballot: Ballot) -> list[int]:
        """Gives the numbers of the ballots that this one outdates."""
        if item in self._design.withdrawn:
            self._order.note(item, None)
            return []
        tally = self._tallies[item, stage] = self.tally(item, stage)
        is_first = not ballot.settles and ballot.person not in tally.votes
        outdated = tally.add(ballot)
        if is_first:
            self.agreements.note(tally, ballot.person)
        if tally.is_blind:
            self.blind.setdefault((item, stage), []).append(ballot.number)
        else:
            self.blind.pop((item, stage), None)
        if stage is Stage.ABSTRACT:
            self._order.note(item, tally)
        self.votes[item, stage - 1] = len(tally.votes)
        last = deciding(*(self.tally(item, each) for each in Stage))
        self._standings[item] = CODES[BY_OUTCOME[last.stage, last.outcome]]
        self.reasons[item] = last.reason(self._design.reasons)
        if not self.reasons[item]:
            del self.reasons[item]
        return outdated

    def repeats(self) -> list[int]:
        tallies = (self._tallies.get((head, stage)) for head in self._merged for stage in Stage)
        return [number for tally in tallies if tally for number in tally.repeats()]

    def standings(self) -> NDArray[np.int8]:
        """By record, its place in `STANDINGS`."""
        standings = self._standings.copy()
        if (progress := self.progress()) and progress.stop and progress.stop.passed:
            standings[progress.waiting] = CODES[Standing.UNREAD]
        return standings

    def offers(self) -> Iterator[Offer[tuple[int, Stage]]]:
        """At each stage, the records that have a vote already come before those that have none."""
        waiting = np.flatnonzero(self._standings == CODES[Standing.TO_ASSESS])
        is_begun = self.votes[waiting, Stage.FULL_TEXT - 1] > 0
        for level, items in enumerate((waiting[is_begun], waiting[~is_begun][:FRESH_FULL_TEXTS])):
            for item in items.tolist():
                yield self._offer(item, Stage.FULL_TEXT, level)
        start, pilot = RANKS[Stage.ABSTRACT].start, set(self.pilot)
        for place, item in enumerate(self.pilot):
            yield Offer((item, Stage.ABSTRACT), start + place, EVERYONE, 1)
        for level, item in self._order.needed():
            if item not in pilot:
                yield self._offer(item, Stage.ABSTRACT, level + 1)

    def _offer(self, item: int, stage: Stage, level: int) -> Offer[tuple[int, Stage]]:
        rank = RANKS[stage].start + level * ITEM_SPAN + item
        return Offer((item, stage), rank, self.tally(item, stage).wanted, 1)
