"""A review's ballots and decisions, put to the team's engine. Free of Django."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crowdsite.analysis import Attendance, Plain, Reason, Results, Row, SetAside
from crowdsite.engine.asking import Offer
from filtering.analysis import keys, text
from filtering.analysis.fold import FilteringAnalysis
from filtering.analysis.merges import Merges
from filtering.analysis.values import Decisions, ReviewSettings, ReviewSummary
from filtering.engine.team.screening import STANDINGS, Standing, TeamDesign, TeamScreening
from filtering.engine.team.tally import Ballot, Choice, Stage
from filtering.engine.text.prior import Question
from filtering.engine.text.terms import Terms, terms_of


class Entry(NamedTuple):
    item: int
    stage: Stage
    ballot: Ballot

    @classmethod
    def of(
        cls,
        item: int,
        stage: int,
        person: int,
        choice: str,
        reason: str,
        settles: bool,
        number: int,
    ) -> "Entry":
        said = Choice(choice) if choice else None
        ballot = Ballot(person, said, reason or "", settles, number, item)
        return cls(item, Stage(stage), ballot)

    @property
    def number(self) -> int:
        return self.ballot.number


def key_of(item: int, stage: Stage) -> str:
    """A stage takes the place that a criterion has in a crowd's question."""
    return keys.encode(item, stage.value, 1)


class ReviewAnalysis:
    settings_model, decisions_model = ReviewSettings, Decisions
    terms_in = staticmethod(FilteringAnalysis.terms_in)

    def __init__(
        self, settings: ReviewSettings, decisions: Decisions, terms: Iterable[Terms] = ()
    ) -> None:
        self._merges, self._aside = Merges(decisions.duplicates, decisions.removed), SetAside()
        if reading := text.reading_of(settings, decisions, terms):
            wanted = " ".join(each.text for each in decisions.criteria if each.wanted == "yes")
            reading = replace(reading, questions=[Question(terms_of(wanted))])
        self._settings, self._seen = settings, 0
        self._team = TeamScreening(
            TeamDesign(
                items=decisions.items,
                seed=settings.seed,
                checked_percent=settings.checked_percent,
                full_text_people=settings.full_text_people,
                pilot=settings.pilot,
                pilot_among=min(decisions.batches, default=decisions.items),
                reasons=settings.reasons,
                withdrawn=frozenset(item - 1 for item in self._merges.withdrawn),
                heads={item - 1: self._merges.head(item) - 1 for item, _ in decisions.duplicates},
                reading=reading,
            )
        )

    def add(self, entry: Entry) -> None:
        """A ballot on a duplicate counts for its paper."""
        head, self._seen = self._merges.head(entry.item), entry.number
        if head in self._merges.withdrawn:
            self._aside[Reason.REMOVED].append(entry.number)
        self._aside[Reason.CHANGED].extend(self._team.add(head - 1, entry.stage, entry.ballot))

    def attend(self, attendance: Attendance | None) -> None:
        """A record waits for its votes, whoever is there."""

    def entry(self, row: Plain) -> Entry:
        names = ("item", "stage", "participant", "vote", "reason", "settles", "answer")
        return Entry.of(*(row[name] for name in names))

    def offers(self) -> Iterator[Offer[str]]:
        for (item, stage), rank, quota, weight in self._team.offers():
            yield Offer(key_of(item + 1, stage), rank, quota, weight)

    def study_weights(self) -> Sequence[float]:
        return ()

    def results(self) -> Results:
        team, standings = self._team, self._team.standings()
        reasons = list(
            dict.fromkeys(["", *self._settings.reasons, *sorted(set(team.reasons.values()))])
        )
        reason = np.zeros(len(standings), np.int16)
        reason[list(team.reasons)] = list(map(reasons.index, team.reasons.values()))
        blind = sorted(number for numbers in team.blind.values() for number in numbers)
        columns: dict[str, NDArray[Any]] = {
            "standing": standings,
            "reason": reason,
            "votes": team.votes.copy(),
            "needed": team.needed,
            # Those go by record. These list records, private ballots, and the last ballot.
            "pilot": np.array(team.pilot, np.int64) + 1,
            "blind": np.array(blind, np.int64),
            "seen": np.array([self._seen]),
        }
        counts = np.bincount(standings, minlength=len(STANDINGS)).tolist()
        progress = team.progress()
        summary = ReviewSummary(
            counts=dict(zip(STANDINGS, counts, strict=True)),
            reasons=reasons,
            agreements=list(team.agreements),
            is_ordered=progress is not None,
            stop=progress.stop if progress else None,
        )
        self._aside[Reason.REPEAT] = array("q", team.repeats())
        return Results(summary.model_dump(mode="json"), columns, {}, self._aside.arrays())

    def rows(self) -> Iterator[Row]:
        results = self.results()
        for index, code in enumerate(results.columns["standing"].tolist()):
            if STANDINGS[code] is not Standing.WITHDRAWN:
                yield row(results.columns, results.summary["reasons"], index)

    def further(self, log: Mapping[str, Sequence[Entry]]) -> Mapping[str, Iterable[Row]]:
        return {}

    def confirmation(self, entries: Iterable[Entry]) -> list[Row]:
        return []


def row(columns: Mapping[str, NDArray[Any]], reasons: Sequence[str], index: int) -> Row:
    abstract, full_text = columns["votes"][index].tolist()
    return {
        "item": index + 1,
        "decision": STANDINGS[columns["standing"][index]].value,
        "reason": reasons[columns["reason"][index]] or None,
        "abstract_votes": abstract,
        "full_text_votes": full_text,
    }
