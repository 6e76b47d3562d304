"""A filtering study's votes and decisions, put to its engine. Free of Django."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from hashlib import sha256
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crowdsite.analysis import Attendance, Plain, Reason, Results, Row, SetAside, leading, rounded
from crowdsite.engine.asking import Offer
from filtering.analysis import keys, text
from filtering.analysis.merges import Merges
from filtering.analysis.values import CriterionFigures, Decisions, EndedAudit, Settings, Summary
from filtering.engine.audit import Sample, Sizes, estimate
from filtering.engine.bayes.contradictions import agreements
from filtering.engine.bayes.strategy import Bayes
from filtering.engine.design import Design
from filtering.engine.findings import Findings, State
from filtering.engine.stranding import Ballots
from filtering.engine.strategies import filterer
from filtering.engine.text.terms import Terms, terms_of
from filtering.engine.votes import Pair, Vote

Columns: TypeAlias = Mapping[str, NDArray[Any]]
"""A row for each item, by its number less one, except in `text.BY_CRITERION`."""

STATES = list(State)
CODES = {state: code for code, state in enumerate(STATES)}
NAMES = {**{state: state.value for state in STATES}, State.UNREAD: "set aside, unread"}
MARKS = ("overridden", "by_known", "stranded")
"""Whether a researcher decided an item, known answers did, or nobody is left to vote on it."""
FIXED_VOTES = 5
"""What most researchers collect on every pair, and so what savings are measured against."""
REVISABLE = ("left_out", "trusted", "attendance", "overrides", "must_read", "audits")
"""The decisions that an analysis can adopt. Any other changes what the fit is given."""


class Entry(NamedTuple):
    person: int
    item: int
    criterion: int
    version: int
    value: int
    number: int = 0
    """Its place in the log."""


def design_of(settings: Settings, decisions: Decisions) -> Design:
    """A draft with no criteria gets a blank one, so that its items still have rows."""
    wanted = [criterion.wanted for criterion in decisions.criteria]
    settled = [each[0] for each in decisions.overrides] + list(dict(decisions.duplicates))
    return Design(
        strategy=settings.strategy,
        items=decisions.items,
        criteria=max(len(wanted), 1),
        seed=settings.seed,
        sureness=settings.sureness,
        rejection_is_worse=settings.rejection_is_worse,
        known={
            Pair(item - 1, number - 1): answer == wanted[number - 1]
            for item, number, answer in decisions.known
        },
        settled=frozenset(item - 1 for item in settled + decisions.removed),
        team=decisions.team,
    )


class FilteringAnalysis:
    settings_model, decisions_model = Settings, Decisions

    def __init__(
        self, settings: Settings, decisions: Decisions, terms: Iterable[Terms] = ()
    ) -> None:
        """`terms` has those of each item. They are read only if the settings say so."""
        reading = text.reading_of(settings, decisions, terms)
        self.design = replace(design_of(settings, decisions), reading=reading)
        self._settings, self._criteria = settings, decisions.criteria
        self.filter = filterer(self.design)
        self._merges = Merges(decisions.duplicates, decisions.removed)
        self._on_known: list[Vote] = []
        self._aside, self._ballots = SetAside(), Ballots(self.design)
        self._note(decisions)

    def _note(self, decisions: Decisions) -> None:
        self._decisions, self._left_out = decisions, set(decisions.left_out)
        self._overrides = {item - 1: state for item, state, _ in decisions.overrides}
        self.attend(decisions.attendance)

    @staticmethod
    def terms_in(listed: Callable[[str], Iterable[Plain]]) -> Iterator[Terms]:
        """From the lists of a study file."""
        for item in listed("items"):
            parts = item.get("title", ""), item.get("text", ""), item.get("fields", {})
            yield terms_of(text.shown_text(*parts))

    def add(self, entry: Entry) -> None:
        vote = self._vote(entry)
        if why := self._why_not(entry):
            self._aside[why].append(entry.number)
            self.filter.void(vote.pair.item)
        else:
            self.filter.add(vote)
            self._ballots.add(vote)
            if vote.pair in self.design.known:
                self._on_known.append(vote)

    def take_back(self, entry: Entry) -> None:
        assert isinstance(self.filter, Bayes)
        vote, why = self._vote(entry), self._aside.take_back(entry.number)
        if why not in (Reason.REPLACED, Reason.LEFT_OUT):
            self._merges.take_back(entry.person, entry.item, entry.criterion)
        if why:
            self.filter.take_back_void(vote.pair.item)
        else:
            self.filter.take_back(vote)
            self._ballots.take_back(vote)
            if vote.pair in self.design.known:
                self._on_known.pop()

    def unaffected(self, decisions: Decisions, entries: Sequence[Entry]) -> int:
        """The paper's strategies draw lots as the votes come, and cannot go back."""
        revised = self._decisions.model_copy(update={n: getattr(decisions, n) for n in REVISABLE})
        with_known = {pair.item for pair in self.design.known}
        if not isinstance(self.filter, Bayes) or revised != decisions:
            return 0
        if not with_known.isdisjoint(self._decided_anew(decisions)):
            return 0
        people = self._left_out ^ set(decisions.left_out)
        return leading(entries, lambda entry: entry.person in people) if people else len(entries)

    def adopt(self, decisions: Decisions) -> bool:
        assert isinstance(self.filter, Bayes)
        if items := self._decided_anew(decisions):
            reading = self.design.reading and text.decided(self.design.reading, decisions)
            self.design = replace(design_of(self._settings, decisions), reading=reading)
            self.filter.settle(self.design, items)
        self._note(decisions)
        return bool(items)

    def _decided_anew(self, decisions: Decisions) -> set[int]:
        """The items of which these decisions say something else than those in force."""
        old, new = (
            {(item, state) for item, state, _ in each.overrides}
            | {(item, State.PENDING) for item in each.must_read}
            for each in (self._decisions, decisions)
        )
        return {item - 1 for item, _ in old ^ new}

    def _vote(self, entry: Entry) -> Vote:
        wants_yes = self._criteria[entry.criterion - 1].wanted == "yes"
        pair = Pair(self._merges.head(entry.item) - 1, entry.criterion - 1)
        return Vote(entry.person, pair, entry.value if wants_yes else -entry.value)

    def _why_not(self, entry: Entry) -> Reason | None:
        if entry.version != self._criteria[entry.criterion - 1].version:
            return Reason.REPLACED
        if entry.person in self._left_out:
            return Reason.LEFT_OUT
        return self._merges.why_not(entry.person, entry.item, entry.criterion)

    def attend(self, attendance: Attendance | None) -> None:
        self._attendance = attendance

    def entry(self, row: Plain) -> Entry:
        names = ("participant", "item", "criterion_number", "criterion_version", "vote", "answer")
        return Entry._make(int(row[name]) for name in names)

    def offers(self) -> Iterator[Offer[str]]:
        for (item, index), rank, quota, weight in self.filter.offers() if self._criteria else ():
            key = keys.encode(item + 1, index + 1, self._criteria[index].version)
            yield Offer(key, int(rank), int(quota), float(weight))

    def study_weights(self) -> Sequence[float]:
        return self.filter.study_weights()

    def results(self) -> Results:
        findings = self.filter.findings()
        columns = self._columns(findings)
        counts = np.bincount(columns["state"], minlength=len(STATES)).tolist()
        rejections = np.bincount(columns["failed"], minlength=self.design.criteria + 1).tolist()
        checks = agreements(self.design.known, self._on_known, self.design.criteria)
        is_decided = np.isin(columns["state"], [CODES[State.KEPT], CODES[State.REJECTED]])
        by_crowd = is_decided & ~columns["overridden"] & ~columns["by_known"]
        # Neither this study nor a fixed design needs votes on a pair whose answer is known.
        unknown = np.ones((self.design.items, self.design.criteria), bool)
        for pair in self.design.known:
            unknown[pair] = False
        asked = (unknown & by_crowd[:, None])[:, : len(self._criteria)]
        criteria = [
            CriterionFigures(
                **asdict(criterion),
                rejected=rejected,
                flagged=bool(check.flagged),
                compared=check.compared,
                contradicted=check.contradicted,
            )
            for criterion, rejected, check in zip(
                findings.criteria, rejections[1:], checks, strict=True
            )
        ]
        summary = Summary(
            **{state.value: count for state, count in zip(STATES, counts, strict=True)},
            imported=self.design.items - len(self._merges.withdrawn),
            votes=columns["votes"].sum(),
            votes_on_decided=columns["votes"][asked].sum(),
            fixed_on_decided=FIXED_VOTES * asked.sum(),
            by_known=columns["by_known"].sum(),
            stranded=columns["stranded"].sum(),
            rejected_by_hand=counts[CODES[State.REJECTED]] - sum(rejections[1:]),
            criteria=criteria[: len(self._criteria)],
        )
        if findings.text:
            is_open = np.isin(columns["state"], [CODES[State.PENDING], CODES[State.UNREAD]])
            summary.text = text.figures_of(
                findings.text, columns, is_open, self._settings.find_percent
            )
        people = {
            str(voter.person): {"measure": round((voter.sensitivity + voter.specificity) / 2, 3)}
            for voter in findings.voters
        }
        is_stranded = bool(summary.stranded)
        awaits_people = is_stranded and bool(self._attendance and self._attendance.expected)
        complete = summary.imported > 0 and not (summary.pending or awaits_people)
        aside = self._aside.arrays()
        return Results(summary.model_dump(), columns, people, aside, complete, is_stranded)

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
            **{name: np.zeros(len(verdicts), bool) for name in MARKS},
            "has_yes": np.array(self._ballots.yes, bool),
            "has_no": np.array(self._ballots.no, bool),
        }
        if findings.text:
            columns |= text.columns_of(findings.text)
            columns["first_vote"] = np.array(self._ballots.first_vote, np.int32)
        if not self._criteria:
            columns |= {name: columns[name][:, :0] for name in ("chances", "votes")}
            columns["probability"][:], columns["passes"][:] = np.nan, False
        columns["stranded"][self._stranded(columns["state"] == CODES[State.PENDING])] = True
        columns["state"][columns["stranded"]] = CODES[State.REVIEW]
        by_known = set(range(len(verdicts))) - {*self.design.open_items(), *self.design.settled}
        columns["by_known"][list(by_known)] = True
        if self.design.rejection_is_worse:  # The doubt keeps what nobody has spoken against.
            columns["passes"] |= (columns["state"] == CODES[State.REVIEW]) & ~columns["has_no"]
        columns["failed"][columns["state"] != CODES[State.REJECTED]] = 0
        apply_overrides(columns, self._overrides)
        withdrawn = [item - 1 for item in self._merges.withdrawn]
        columns["state"][withdrawn] = CODES[State.WITHDRAWN]
        columns["passes"][withdrawn] = columns["failed"][withdrawn] = 0
        return columns

    def _stranded(self, pending: NDArray[np.bool_]) -> list[int]:
        """The pending items on which nobody who is there can vote any more."""
        if self._attendance is None:
            return []
        skipped = [
            (person, Pair(self._merges.head(item) - 1, number - 1))
            for person, key in self._attendance.skipped
            for item, number, version in [keys.decode(key)]
            if version == self._criteria[number - 1].version
        ]
        present, offers = self._attendance.present, self.filter.offers()
        return [item for item in self._ballots.stranded(offers, present, skipped) if pending[item]]

    def rows(self) -> Iterator[Row]:
        columns = self.results().columns
        screened = np.flatnonzero(columns["state"] != CODES[State.WITHDRAWN])
        return (row(columns, index) for index in screened.tolist())

    def further(self, log: Mapping[str, Sequence[Entry]]) -> Mapping[str, Iterable[Row]]:
        return {}

    def confirmation(self, entries: Iterable[Entry]) -> list[Row]:
        """The researchers' own audit confirms a screening, and participants have no part in it."""
        return audit_rows(audit_of(self._decisions.audits, self.results().columns))


def apply_overrides(columns: Columns, overrides: Mapping[int, State]) -> None:
    for item, state in overrides.items():
        if item < len(columns["state"]):
            columns["state"][item], columns["passes"][item] = CODES[state], state == State.KEPT
            columns["overridden"][item], columns["failed"][item] = True, 0
            columns["stranded"][item] = columns["by_known"][item] = False


def decided(columns: Columns) -> list[list[int]]:
    """The numbers of the kept items, of the rejected ones, and of those set aside."""
    states = (State.KEPT, State.REJECTED, State.UNREAD)
    return [(np.flatnonzero(columns["state"] == CODES[each]) + 1).tolist() for each in states]


def fingerprint(columns: Columns) -> str:
    *read, unread = decided(columns)
    return sha256(repr([*read, unread] if unread else read).encode()).hexdigest()


def audit_of(audits: Sequence[EndedAudit], columns: Columns) -> EndedAudit:
    """The audit of these very decisions, or else the latest."""
    wanted = fingerprint(columns)
    return [audits[-1], *(each for each in audits if each.fingerprint == wanted)][-1]


def audit_rows(audit: EndedAudit) -> list[Row]:
    totals = Sizes(audit.kept, audit.rejected, audit.unread)
    sample = Sample(
        totals, tuple(audit.sample), *map(frozenset, (audit.sample_kept, audit.sample_unread))
    )
    found = estimate(sample, dict(zip(sample.order, audit.judgements, strict=False)))
    groups = Sizes._fields if audit.unread else Sizes._fields[:2]
    sizes = dict(zip(groups, totals, strict=False))
    sizes |= {f"{name}_judged": count for name, count in zip(groups, found.judged, strict=False)}
    measures = ["wrongly_rejected", "wrongly_kept", "recall", "precision"]
    rows: list[Row] = []
    for measure in measures + ["wrongly_set_aside"] * bool(audit.unread):
        interval = getattr(found, measure) or (None,) * 3
        figures = (None if each is None else rounded(each) for each in interval)
        cells = dict(zip(("estimate", "low", "high"), figures, strict=True))
        rows.append({"measure": measure, **cells, **sizes})
    return rows


def row(columns: Columns, index: int) -> Row:
    cells: Row = {
        "item": index + 1,
        "decision": NAMES[STATES[columns["state"][index]]],
        "leans_to_keep": bool(columns["passes"][index]),
        "overridden": bool(columns["overridden"][index]),
        "failed_criterion": int(columns["failed"][index]) or None,
        "probability": rounded(columns["probability"][index]),
    }
    for place, votes in enumerate(columns["votes"][index].tolist()):
        cells[f"chance_{place + 1}"] = rounded(columns["chances"][index, place])
        cells[f"votes_{place + 1}"] = votes
    return cells
