"""A filtering study's votes and decisions, put to its engine. Free of Django."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crowdsite.analysis import Plain, Results, Row, rounded
from crowdsite.engine.asking import Offer
from filtering import keys
from filtering.engine.audit import Sample, Sizes, estimate
from filtering.engine.contradictions import agreements
from filtering.engine.design import Design, Sureness
from filtering.engine.findings import Findings, State
from filtering.engine.strategies import filterer
from filtering.engine.votes import Pair, Vote

Columns: TypeAlias = Mapping[str, NDArray[Any]]
"""A row for each item, by its number less one."""

STATES = list(State)
CODES = {state: code for code, state in enumerate(STATES)}
FIXED_VOTES = 5
"""What most researchers collect on every pair, and so what savings are measured against."""


class Entry(NamedTuple):
    person: int
    item: int
    criterion: int
    version: int
    value: int


def design_of(settings: Plain, decisions: Plain) -> Design:
    wanted = [criterion["wanted"] for criterion in decisions["criteria"]]
    return Design(
        strategy=settings["strategy"],
        items=decisions["items"] if wanted else 0,
        criteria=max(len(wanted), 1),
        seed=settings["seed"],
        sureness=Sureness(settings["sureness"]),
        rejection_is_worse=settings["rejection_is_worse"],
        known={
            Pair(item - 1, number - 1): answer == wanted[number - 1]
            for item, number, answer in decisions["known"]
        },
        settled=frozenset(item - 1 for item, *_ in decisions["overrides"]),
        team=decisions["team"],
    )


class FilteringAnalysis:
    def __init__(self, settings: Plain, decisions: Plain) -> None:
        self.design = design_of(settings, decisions)
        self.filter = filterer(self.design)
        self._criteria = decisions["criteria"]
        self._overrides = {item - 1: State(state) for item, state, _ in decisions["overrides"]}
        self._audits = decisions["audits"]
        self._left_out = set(decisions["left_out"])
        self._on_known: list[Vote] = []

    def add(self, entry: Entry) -> None:
        criterion = self._criteria[entry.criterion - 1]
        if entry.version == criterion["version"] and entry.person not in self._left_out:
            value = entry.value if criterion["wanted"] == "yes" else -entry.value
            vote = Vote(entry.person, Pair(entry.item - 1, entry.criterion - 1), value)
            self.filter.add(vote)
            if vote.pair in self.design.known:
                self._on_known.append(vote)

    def entry(self, row: Plain) -> Entry:
        names = ("participant", "item", "criterion_number", "criterion_version", "vote")
        return Entry._make(int(row[name]) for name in names)

    def offers(self) -> Iterator[Offer[str]]:
        for (item, index), rank, quota, weight in self.filter.offers():
            key = keys.encode(item + 1, index + 1, self._criteria[index]["version"])
            yield Offer(key, int(rank), int(quota), float(weight))

    def odds(self) -> Sequence[float]:
        return self.filter.odds()

    def results(self) -> Results:
        findings = self.filter.findings()
        columns = self._columns(findings)
        counts = np.bincount(columns["state"], minlength=len(STATES)).tolist()
        rejections = np.bincount(columns["failed"], minlength=self.design.criteria + 1).tolist()
        checks = agreements(self.design.known, self._on_known, self.design.criteria)
        decided = np.isin(columns["state"], [CODES[State.KEPT], CODES[State.REJECTED]])
        by_crowd = decided & ~columns["overridden"]
        summary = {
            **{state.value: count for state, count in zip(STATES, counts, strict=True)},
            "imported": self.design.items,
            "votes": int(columns["votes"].sum()),
            "votes_on_decided": int(columns["votes"][by_crowd].sum()),
            "fixed_on_decided": FIXED_VOTES * self.design.criteria * int(by_crowd.sum()),
            "rejected_by_hand": counts[CODES[State.REJECTED]] - sum(rejections[1:]),
            "criteria": [
                {
                    **asdict(criterion),
                    "rejected": rejected,
                    "flagged": bool(check.flagged),
                    "compared": int(check.compared),
                    "contradicted": int(check.contradicted),
                }
                for criterion, rejected, check in zip(
                    findings.criteria, rejections[1:], checks, strict=True
                )
            ][: len(self._criteria)],
        }
        people = {
            str(voter.person): {"measure": round((voter.sensitivity + voter.specificity) / 2, 3)}
            for voter in findings.voters
        }
        complete = self.design.items > 0 and not summary[State.PENDING]
        return Results(summary, columns, people, complete)

    def _columns(self, findings: Findings) -> Columns:
        verdicts, shape = findings.items, (self.design.items, self.design.criteria)
        columns: dict[str, NDArray[Any]] = {
            "state": np.array([CODES[each.state] for each in verdicts], np.int8),
            "passes": np.array([each.passes for each in verdicts], bool),
            # The number of the criterion that rejected it, or 0.
            "failed": np.array(
                [0 if v.failed is None else v.failed + 1 for v in verdicts], np.int8
            ),
            "probability": np.array([each.probability for each in verdicts], np.float32),
            "chances": np.array([each.chances for each in verdicts], np.float32).reshape(shape),
            "votes": np.array([each.votes for each in verdicts], np.int32).reshape(shape),
            "overridden": np.zeros(len(verdicts), bool),
        }
        columns["failed"][columns["state"] != CODES[State.REJECTED]] = 0
        for item, state in self._overrides.items():
            if item < len(verdicts):
                columns["state"][item], columns["passes"][item] = CODES[state], state == State.KEPT
                columns["overridden"][item], columns["failed"][item] = True, 0
        return columns

    def rows(self) -> Iterator[Row]:
        columns = self.results().columns
        return (row(columns, index) for index in range(self.design.items))

    def confirmation(self, entries: Iterable[Entry]) -> list[Row]:
        """The researchers' own audit confirms a screening, and participants have no part in it."""
        return audit_rows(self._audits[-1])


def audit_rows(audit: Plain) -> list[Row]:
    totals = Sizes(audit["kept"], audit["rejected"])
    sample = Sample(totals, tuple(audit["sample"]), frozenset(audit["sample_kept"]))
    found = estimate(sample, dict(zip(sample.order, audit["judgements"], strict=False)))
    rows: list[Row] = []
    for measure in ("wrongly_rejected", "wrongly_kept", "recall", "precision"):
        interval = getattr(found, measure) or (None,) * 3
        figures = (None if each is None else rounded(each) for each in interval)
        rows.append(
            {
                "measure": measure,
                **dict(zip(("estimate", "low", "high"), figures, strict=True)),
                **totals._asdict(),
                "kept_judged": found.judged.kept,
                "rejected_judged": found.judged.rejected,
            }
        )
    return rows


def row(columns: Columns, index: int) -> Row:
    cells: Row = {
        "item": index + 1,
        "decision": STATES[columns["state"][index]].value,
        "leans_to_keep": bool(columns["passes"][index]),
        "overridden": bool(columns["overridden"][index]),
        "failed_criterion": int(columns["failed"][index]) or None,
        "probability": rounded(columns["probability"][index]),
    }
    for number, (chance, votes) in enumerate(
        zip(columns["chances"][index].tolist(), columns["votes"][index].tolist(), strict=True), 1
    ):
        cells[f"chance_{number}"], cells[f"votes_{number}"] = rounded(chance), votes
    return cells
