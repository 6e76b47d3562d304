"""The `pooled` strategy as a fold over the answer log."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from crowdsite.engine.arrays import Floats, Ints
from crowdsite.engine.asking import Offer
from mining.engine.choosing import QUOTA, StudyWeights
from mining.engine.design import Design
from mining.engine.findings import (
    MIN_DIRECT,
    SURE,
    Z_90,
    CarelessFlag,
    Estimate,
    Findings,
    Mean,
    Outlook,
    Prediction,
)
from mining.engine.pooled import itemsets, planning
from mining.engine.pooled.candidates import Roles
from mining.engine.pooled.careless import careless_people
from mining.engine.pooled.columns import AnswerColumns, Answers, Extent
from mining.engine.pooled.dues import dues
from mining.engine.pooled.evidence import Evidence, RuleCounts
from mining.engine.pooled.itemsets import best, look_up
from mining.engine.pooled.model import Model
from mining.engine.pooled.rule_table import RuleTable
from mining.engine.rules import Rule, RuleAnswer

OPEN_SHARE, SPARSE_OPEN_SHARE = 0.08, 0.4
"""Where few people have each habit, a closed question mostly hears "never", and an open one still
finds a habit. So the share moves from the first to the second with the nevers' share, squared."""
OPEN_HALF_LIFE = 20
"""Open questions find the terms, so they come first. By this answer, half of the excess is gone."""
REPEAT_SHARE = 0.2
"""Carelessness hardly shows in a person who is never asked the same condition twice."""
TWINNED = 100
"""So this many of the best questions come with a second one on their condition."""
BASE_RATE_PEOPLE = 8
"""Enough to tell a lift near 1 from one of 2 or more."""
PLANNING_ROUNDS = 2
FINDING_ROUNDS = 5
"""Rounds of the fit. Choosing questions needs less polish than reporting does."""
MIN_LISTED = 0.02
"""A rule that nobody named is listed from this probability."""
MIN_PREDICTED = 10
"""Fewer rules than this say too little of how well the model predicts."""
COMMON_RULES = 300
"""In a plan's outlook."""
EARLY_PLANS, STEADY_INTERVAL, LATE_PLANS = 5, 80, 50
"""A plan serves for a fifth more answers, then for 80, then for a fiftieth: each changes less."""


class _Plan(NamedTuple):
    rules: list[Rule]
    places: dict[Rule, int]
    grades: Floats
    owed: dict[Rule, int]
    """So many answers come before any by grade."""
    outlook: Outlook = Outlook()


def plan_interval(answers: int) -> int:
    return max(1, min(answers // EARLY_PLANS, STEADY_INTERVAL), answers // LATE_PLANS)


class Pooled:
    """Plans at fixed places in the log, from the answers up to there and from nothing else."""

    def __init__(self, design: Design) -> None:
        self._design = design
        self._log = AnswerColumns(design)
        self._given, _ = RuleCounts.of(self._log.given[:, 0], self._log.given[:, 1])
        self._plans_at = [self._log.extent]
        self._plan: _Plan | None = None
        self._asked: list[Rule | None] = []
        """The rule of each answer, if that was closed."""
        self._closed = self._nevers = 0

    @property
    def _planned_at(self) -> Extent:
        return self._plans_at[-1]

    def add(self, answer: RuleAnswer) -> None:
        self._log.add(answer)
        self._asked.append(None if answer.volunteered else answer.rule)
        self._count(answer, 1)
        planned = self._planned_at.answers
        if self._log.count >= planned + plan_interval(planned):
            self._plans_at.append(self._log.extent)
            self._plan = None

    def take_back(self, answer: RuleAnswer) -> None:
        """Of the last answer. It costs a plan only if the plan in force had seen that answer."""
        self._log.take_back()
        self._asked.pop()
        self._count(answer, -1)
        if self._log.count < self._planned_at.answers:
            self._plans_at.pop()
            self._plan = None

    def trust(self, people: frozenset[int]) -> None:
        self._design, self._plan = replace(self._design, trusted=people), None

    def _count(self, answer: RuleAnswer, change: int) -> None:
        if not answer.volunteered:
            self._closed += change
            self._nevers += change * (not answer.frequency)

    def study_weights(self) -> Sequence[float]:
        early = OPEN_HALF_LIFE / (OPEN_HALF_LIFE + self._log.count)
        repeats = REPEAT_SHARE if self._design.filters_careless else 0
        sparseness = (self._nevers / max(self._closed, 1)) ** 2
        share = OPEN_SHARE + (SPARSE_OPEN_SHARE - OPEN_SHARE) * sparseness
        return StudyWeights(self._log.count, share + (1 - share) * early, repeats)

    def outlook(self) -> Outlook:
        return self._current_plan().outlook

    def _current_plan(self) -> _Plan:
        self._plan = self._plan or self._make_plan()
        return self._plan

    def offers(self) -> Iterator[Offer[Rule]]:
        rules, places, grades, owed, _ = self._current_plan()
        grades, since = grades.copy(), Counter(self._asked[self._planned_at.answers :])
        for rule, answers in since.items():
            if rule is not None and rule in places:
                grades[places[rule]] /= 1 + answers / planning.BATCH
        due = {rule: left for rule, all_ in owed.items() if (left := all_ - since[rule]) > 0}
        top = float(grades.max(initial=0))
        for rank, (rule, left) in enumerate(due.items()):
            yield Offer(rule, rank, min(left, QUOTA), top)
        for rank, place in enumerate(best(grades, len(grades)).tolist(), len(due)):
            if rules[place] not in due:
                yield Offer(rules[place], rank, QUOTA, float(grades[place]))

    def _make_plan(self) -> _Plan:
        if self._planned_at.terms < 2:
            return _Plan([], {}, np.zeros(0), {})
        evidence, flags = self._without_careless(self._log.answers(self._planned_at))
        table = self._fit(evidence, self._planned_at, PLANNING_ROUNDS)
        answers = self._planned_at.answers
        debtors, counts = dues(table, answers + plan_interval(answers))
        owed = dict(zip(self._rules(table, debtors), counts.tolist(), strict=True))
        chosen, grades = planning.grades(table, answers)
        order = best(grades, len(grades))
        graded = dict(zip(self._rules(table, chosen[order]), grades[order], strict=True))
        top = float(grades.max(initial=0))
        graded = dict.fromkeys(self._base_rates(table), top) | graded
        if self._design.filters_careless and not self._design.closed_world:
            for twin in self._twins(list(graded)[:TWINNED], table.model):
                graded.setdefault(twin, 0)
        places = {rule: place for place, rule in enumerate(graded)}
        common = best(table.support, COMMON_RULES)
        supports = zip(
            self._rules(table, common), np.exp(table.support[common]).tolist(), strict=True
        )
        careless = frozenset(flag.person for flag in flags) - self._design.trusted
        outlook = Outlook(dict(supports), careless)
        return _Plan(list(graded), places, np.array(list(graded.values())), owed, outlook)

    def _base_rates(self, table: RuleTable) -> list[Rule]:
        """An outcome that is never a condition is asked about alone, or its lift is unknown."""
        if not self._design.only_outcomes:
            return []
        evidence = table.model.evidence
        outcomes = itemsets.distinct(table.outcome[table.probability >= SURE])
        asked = look_up(evidence.conditions, evidence.frequencies.count, outcomes)
        wanted = map(self._log.itemset, outcomes[asked < BASE_RATE_PEOPLE].tolist())
        alone = {(term,) for term in self._design.only_outcomes}
        return [Rule((), outcome) for outcome in wanted if outcome in alone]

    def _twins(self, rules: Sequence[Rule], model: Model) -> Iterator[Rule]:
        """For each rule, one with the same condition and the commonest other outcome."""
        terms = [self._log.terms[number] for number in model.commonest_terms()]
        outcomes = [term for term in terms if term not in self._design.only_conditions]
        for rule in rules:
            others = (term for term in outcomes if term not in rule.terms)
            if (outcome := next(others, None)) is not None:
                yield Rule(rule.condition, (outcome,))

    def _without_careless(self, answers: Answers) -> tuple[Evidence, list[CarelessFlag]]:
        people = list(self._log.people)
        found = careless_people(answers, self._design) if self._design.filters_careless else []
        left_out = [
            each.person for each in found if people[each.person] not in self._design.trusted
        ]
        flags = [replace(each, person=people[each.person]) for each in found]
        return Evidence(answers.where(~np.isin(answers.person, left_out))), flags

    def _fit(self, evidence: Evidence, extent: Extent, rounds: int) -> RuleTable:
        design, terms = self._design, self._log.terms[1 : extent.terms + 1]
        roles = Roles(
            np.array([True, *(term not in design.only_outcomes for term in terms)]),
            np.array([True, *(term not in design.only_conditions for term in terms)]),
        )
        model = Model(design, evidence, roles, self._given, rounds)
        return RuleTable(design, model, roles, self._given)

    def _rules(self, table: RuleTable, rows: Ints) -> list[Rule]:
        sides = (table.condition[rows].tolist(), table.outcome[rows].tolist())
        return list(map(Rule, *(map(self._log.itemset, side) for side in sides)))

    def findings(self) -> Findings:
        extent = self._log.extent
        evidence, flags = self._without_careless(self._log.answers(extent))
        if not len(evidence.asked.people) + len(evidence.volunteered.people):
            return Findings([], evidence.respondents, flags)
        table = self._fit(evidence, extent, FINDING_ROUNDS)
        return Findings(
            self._estimates(table), evidence.respondents, flags, _prediction(table.model)
        )

    def _estimates(self, table: RuleTable) -> list[Estimate]:
        evidence = table.model.evidence
        volunteered, conditions = evidence.volunteered, evidence.conditions
        mentions = volunteered.people_at(volunteered.find(table.condition, table.outcome))
        heard = itemsets.members(np.r_[evidence.asked.itemset, volunteered.itemset, conditions, 0])
        terms = itemsets.members(itemsets.union(table.condition, table.outcome))
        inferred = np.isin(terms, heard).all(axis=1)
        inferred &= table.given | (table.probability >= MIN_LISTED)
        rows = np.flatnonzero((table.answers + mentions > 0) | inferred)
        rows = rows[best(table.probability[rows], len(rows))]

        asked = evidence.frequencies.count
        shares = evidence.meeting / np.where(asked > 0, asked, np.nan)
        reaches = look_up(conditions, shares, table.condition[rows], np.nan)
        rates = np.exp(table.model.values[table.outcome_at[rows]])
        rates[look_up(conditions, asked, table.outcome[rows]) == 0] = np.nan
        is_unmet = (reaches == 0) & (evidence.stated(table.condition[rows]) == 0)
        confidences = _means(table.confidence[rows], table.confidence_variance[rows])
        columns = (
            self._rules(table, rows),
            table.probability[rows].tolist(),
            _means(table.support[rows], table.support_variance[rows]),
            [None if unmet else c for c, unmet in zip(confidences, is_unmet, strict=True)],
            table.answers[rows].astype(int).tolist(),
            mentions[rows].astype(int).tolist(),
        )
        own = table.own_support[rows], table.own_confidence[rows]
        optional = map(_or_none, (reaches, rates, *own))
        asked_and_enough = zip(table.answers[rows], table.own_suffice[rows].tolist(), strict=True)
        suffice = [enough if people else None for people, enough in asked_and_enough]
        return list(map(Estimate, *columns, *optional, suffice, table.given[rows].tolist()))


def _prediction(model: Model) -> Prediction | None:
    said, conditions = model.evidence.confidences, len(model.evidence.conditions)
    if (heard := said.count >= MIN_DIRECT).sum() < MIN_PREDICTED:
        return None
    miss, variance, room = (each[conditions:][heard] for each in (*model.left_out, model.room))
    foretold = np.exp(np.minimum(model.confidences.value[heard] - miss, 0))
    covered = miss**2 <= Z_90**2 * (variance + model.strays[2] * room)
    error = np.abs(said.mean[heard] - foretold).mean()
    return Prediction(len(miss), float(error), float(covered.mean()))


def _means(logs: Floats, variances: Floats) -> list[Mean]:
    bounds = np.minimum(logs, 0)[:, None] + np.outer(np.sqrt(variances), [0, -Z_90, Z_90])
    return list(map(Mean._make, np.exp(np.minimum(bounds, 0)).tolist()))


def _or_none(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]
