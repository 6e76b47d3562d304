"""A mining study's answers and decisions, put to its engine. Free of Django."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from crowdsite.analysis import Attendance, Plain, Reason, Results, Row, SetAside, leading, rounded
from crowdsite.engine.asking import Offer
from mining.analysis import keys, own_answers, scales, table, waves
from mining.analysis.people import Consistency, Witnesses
from mining.analysis.values import Decisions, Settings, Summary
from mining.analysis.vocabulary import Vocabulary
from mining.engine.confirmation import confirm
from mining.engine.design import Design
from mining.engine.findings import Findings, State
from mining.engine.forecast import expected_errors
from mining.engine.groups.differences import Comparison
from mining.engine.rules import Rule, RuleAnswer
from mining.engine.strategies import miner

TERM_COLUMNS = [[f"{side}_{number}" for number in (1, 2, 3)] for side in ("if", "then")]
"""In answers.csv and results.csv."""


class Entry(NamedTuple):
    person: int
    sides: keys.Sides
    frequency: float
    confidence: float | None
    volunteered: bool
    number: int = 0
    """Its place in the log."""
    group: str | None = None
    wave: int = 1

    @property
    def key(self) -> str:
        return keys.encode(*self.sides)

    def about(self, rule: Rule) -> RuleAnswer:
        person, _, frequency, confidence, volunteered, _, group, _ = self
        return RuleAnswer(person, rule, frequency, confidence, volunteered, group or None)


def counted_answers(
    entries: Iterable[Entry], vocabulary: Vocabulary, results: Results
) -> list[RuleAnswer]:
    """What those of the entries say that count in these results."""
    aside = {number for numbers in results.set_aside.values() for number in numbers.tolist()}
    kept = (each for each in entries if each.number not in aside)
    return [each.about(rule) for each in kept if (rule := vocabulary.rule(each.sides))]


def later_answers(entries: Iterable[Entry], vocabulary: Vocabulary) -> list[tuple[int, RuleAnswer]]:
    """What the entries of later waves say about approved rules, each with its wave."""
    return [(e.wave, e.about(rule)) for e in entries if (rule := vocabulary.rule(e.sides))]


def design_of(settings: Settings, decisions: Decisions, vocabulary: Vocabulary) -> Design:
    given = (vocabulary.rule(keys.decode(key)) for key in decisions.rules)
    owed: dict[Rule, int] = {}
    for each in decisions.hypotheses:
        if each.people and not each.removed and (rule := vocabulary.rule(keys.decode(each.key))):
            owed[rule] = max(each.people, owed.get(rule, 0))
    often = scales.frequencies(settings.frequencies, settings.unit, settings.period)
    return Design(
        strategy=settings.strategy,
        support=settings.support,
        confidence=settings.confidence,
        max_size=settings.max_size,
        seed=settings.seed,
        terms=vocabulary.starting(),
        rules=tuple(dict.fromkeys(filter(None, given))),
        owed=tuple(owed.items()),
        only_conditions=vocabulary.with_role("condition"),
        only_outcomes=vocabulary.with_role("outcome"),
        open_share=settings.open_share,
        open_decay=settings.open_decay,
        frequencies=tuple(option.value for option in often),
        confidences=tuple(o.value for o in scales.confidences(settings.confidences)),
        filters_careless=settings.screen,
        trusted=frozenset(decisions.trusted),
    )


class MiningAnalysis:
    settings_model, decisions_model = Settings, Decisions

    def __init__(self, settings: Settings, decisions: Decisions) -> None:
        self.vocabulary = Vocabulary(decisions.terms)
        self.design = design_of(settings, decisions, self.vocabulary)
        self.miner = miner(self.design)
        self._settings, self._decisions = settings, decisions
        self._left_out, self._aside = set(decisions.left_out), SetAside()
        # Each person's answers that count unless they are careless, and what they are about.
        self._numbers: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))
        self._said: set[tuple[int, Rule, bool]] = set()
        self._answered, self._holders = Witnesses(), Witnesses()
        self._consistency = Consistency(self.design.frequencies)

    def add(self, entry: Entry) -> None:
        person, report = entry.person, self._count(entry, 1)
        if person in self._left_out:
            self._aside[Reason.LEFT_OUT].append(entry.number)
        elif report is None:
            is_approved = self.vocabulary.approves(entry.sides)
            why = Reason.NO_OUTCOME if is_approved else Reason.NOT_APPROVED
            self._aside[why].append(entry.number)
        else:
            self.miner.add(report)
            # As a merge can bring about. Every miner goes by a person's first answer.
            said = (person, report.rule, entry.volunteered)
            numbers = self._aside[Reason.REPEAT] if said in self._said else self._numbers[person]
            numbers.append(entry.number)
            self._said.add(said)

    def take_back(self, entry: Entry) -> None:
        report, why = self._count(entry, -1), self._aside.take_back(entry.number)
        if report and why is not Reason.LEFT_OUT:
            self.miner.take_back(report)
            if why is None:
                self._numbers[entry.person].pop()
                self._said.remove((entry.person, report.rule, entry.volunteered))

    def _count(self, entry: Entry, change: int) -> RuleAnswer | None:
        """Gives what the entry says, if that is a rule over approved terms."""
        if (rule := self.vocabulary.rule(entry.sides)) is None:
            return None
        self._consistency.count(report := entry.about(rule), entry.number, change)
        if entry.person not in self._left_out:
            self._answered.count(report, change)
            if report.support:
                self._holders.count(report, change)
        return report

    def unaffected(self, decisions: Decisions, entries: Sequence[Entry]) -> int:
        vocabulary = Vocabulary(decisions.terms)
        design = design_of(self._settings, decisions, vocabulary)
        if (
            not self.miner.can_go_back
            or replace(design, trusted=self.design.trusted) != self.design
        ):
            return 0
        people = self._left_out ^ set(decisions.left_out)
        terms = {id_ for id_, *_ in self.vocabulary.meanings() ^ vocabulary.meanings()}

        def is_affected(entry: Entry) -> bool:
            return entry.person in people or not terms.isdisjoint(chain(*entry.sides))

        return leading(entries, is_affected) if people or terms else len(entries)

    def adopt(self, decisions: Decisions) -> bool:
        before, trusted = self.vocabulary, self.design.trusted
        is_replanned = decisions.hypotheses != self._decisions.hypotheses
        if decisions.terms != self._decisions.terms:
            self.vocabulary = Vocabulary(decisions.terms)
        self.design = design_of(self._settings, decisions, self.vocabulary)
        self._decisions, self._left_out = decisions, set(decisions.left_out)
        if self.design.trusted != trusted:
            self.miner.trust(self.design.trusted)
        is_reworded = self.vocabulary.meanings() != before.meanings()
        return self.design.trusted != trusted or is_reworded or is_replanned

    def attend(self, attendance: Attendance | None) -> None:
        """There is always another rule to ask about, so this changes no result."""

    def entry(self, row: Plain) -> Entry:
        condition, outcome = (
            tuple(self.vocabulary.ids[row[column]] for column in side if row[column])
            for side in TERM_COLUMNS
        )
        said = (float(row["frequency"]), row["confidence"], row["question"] == "open")
        theirs = row.get("group"), row.get("wave", 1)
        return Entry(row["participant"], (condition, outcome), *said, row["answer"], *theirs)

    def offers(self) -> Iterator[Offer[str]]:
        for rule, rank, quota, grade in self.miner.offers():
            key = keys.encode(*self.vocabulary.sides(rule))
            yield Offer(key, int(rank), int(quota), float(grade))

    def study_weights(self) -> Sequence[float]:
        return self.miner.study_weights()

    def results(self) -> Results:
        findings = self.miner.findings()
        careless = {flag.person for flag in findings.careless} - self.design.trusted
        differing = set(self._comparison(careless).differing)
        columns = table.columns(findings, self.vocabulary, differing)
        itemsets = [estimate.rule.terms for estimate in findings.estimates]
        for name, people in (("witnesses", self._answered), ("holders", self._holders)):
            columns[name] = people.numbers(itemsets, careless)
        aside = self._aside.arrays()
        if theirs := [n for person in sorted(careless) for n in self._numbers.get(person, ())]:
            aside[Reason.CARELESS] = np.array(theirs, np.int64)
        counts = np.bincount(columns["state"], minlength=len(State)).tolist()
        summary = Summary(
            **{state.name.lower(): count for state, count in zip(State, counts, strict=True)},
            expected_errors=round(expected_errors(columns["probability"]), 2),
            respondents=findings.respondents,
            screened=len(careless),
            counted=sum(map(len, self._numbers.values())) - len(theirs),
            held_back=len(aside.get(Reason.NOT_APPROVED, ())),
            prediction=findings.prediction,
            differing=len(differing),
            last_answer=max(n[-1] for n in (*self._numbers.values(), [0]) if n),
        )
        return Results(summary.model_dump(mode="json"), columns, self._people(findings), aside)

    def _comparison(self, careless: set[int]) -> Comparison:
        answers = [each for each in self.miner.grouped() if each.person not in careless]
        fixed = own_answers.fixed_rules(self._decisions.hypotheses, self.vocabulary)
        return own_answers.comparison(answers, fixed)

    def _people(self, findings: Findings) -> Plain:
        notes: dict[str, dict[str, object]] = {
            str(person): {"measure": share} for person, share in self._consistency.shares()
        }
        for flag in findings.careless:
            notes.setdefault(str(flag.person), {})["doubt"] = flag.reason
        return notes

    def rows(self) -> Iterator[Row]:
        return table.rows(self.results().columns, self.vocabulary.texts)

    def further(self, log: Mapping[str, Sequence[Entry]]) -> Mapping[str, Iterable[Row]]:
        results, vocabulary, hypotheses = (
            self.results(),
            self.vocabulary,
            self._decisions.hypotheses,
        )
        answers = counted_answers(log["question"], vocabulary, results)
        tested = own_answers.tested(hypotheses, vocabulary, answers, results.columns)
        compared = own_answers.comparison(answers, own_answers.fixed_rules(hypotheses, vocabulary))
        later = later_answers(log.get("wave", ()), vocabulary)
        followed = waves.follow(self._decisions, vocabulary, results, answers, later)
        return {
            "waves": waves.rows(followed, vocabulary),
            "hypotheses": own_answers.hypothesis_rows(tested, vocabulary),
            "groups": own_answers.group_rows(compared, vocabulary),
        }

    def confirmation(self, entries: Iterable[Entry]) -> list[Row]:
        return confirmation_rows(self.design, self._decisions, entries)


def confirming_entries(decisions: Decisions, entries: Iterable[Entry]) -> list[Entry]:
    """Those of a confirmation's answers on which its verdicts rest."""
    if (frozen := decisions.confirmation) is None:
        return []
    left_out, last = set(decisions.left_out), frozen.last_answer
    kept = (each for each in entries if each.key in frozen.rules and each.person not in left_out)
    return [each for each in kept if last is None or each.number <= last]


def confirmation_rows(design: Design, decisions: Decisions, entries: Iterable[Entry]) -> list[Row]:
    """Frozen rules stay apart, whatever is merged later."""
    if (frozen := decisions.confirmation) is None:
        return []
    texts = Vocabulary(decisions.terms).texts
    sides = {key: keys.worded(keys.decode(key), texts) for key in frozen.rules}
    rules = {key: Rule.of(*terms) for key, terms in sides.items()}
    reports = [
        RuleAnswer(entry.person, rules[entry.key], entry.frequency, entry.confidence)
        for entry in confirming_entries(decisions, entries)
    ]
    holders = Counter(report.rule for report in reports if report.support)
    design = replace(design, support=frozen.support, confidence=frozen.confidence)
    rows: list[Row] = []
    results = confirm(design, list(rules.values()), reports, stepwise=frozen.stepwise)
    for key, result in zip(rules, results, strict=True):
        row: Row = {"rule": table.name(*sides[key]), "verdict": result.verdict.value}
        for name, mean in (("support", result.support), ("confidence", result.confidence)):
            figures = map(rounded, mean or table.UNKNOWN)
            row |= zip((name, f"{name}_low", f"{name}_high"), figures, strict=True)
        counts = {"people": result.people, "meeting": result.meeting}
        rows.append({**row, **counts, "holders": holders[result.rule]})
    return rows
