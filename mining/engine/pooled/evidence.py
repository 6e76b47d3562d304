"""What the answers say about each condition, rule and itemset, before any model."""

from dataclasses import dataclass

import numpy as np

from crowdsite.engine.arrays import Bools, Floats, Ints
from mining.engine.pooled import itemsets
from mining.engine.pooled.columns import Answers
from mining.engine.pooled.itemsets import groups, look_up, totals

UNHEARD_PEOPLE = 10
"""Imagined people who volunteered nothing, so that the first few do not stand for everyone."""


@dataclass(frozen=True)
class Samples:
    """Shares between 0 and 1, each one person's answer to one of some questions."""

    question: Ints
    person: Ints
    values: Floats
    count: Floats
    total: Floats
    scatter: Floats
    """For each question, the sum of squares around its mean."""

    @classmethod
    def of(cls, question: Ints, person: Ints, values: Floats, questions: int) -> "Samples":
        count, total = totals(question, None, questions), totals(question, values, questions)
        away = values - (total / np.maximum(count, 1))[question]
        scatter = totals(question, away**2, questions)
        return cls(question, person, values, count, total.clip(0), scatter)

    @property
    def mean(self) -> Floats:
        return self.total / np.maximum(self.count, 1)

    def shifted(self, change: Floats) -> "Samples":
        return Samples.of(self.question, self.person, self.values + change, len(self.count))


@dataclass(frozen=True)
class RuleCounts:
    """Rules as the keys of their two sides, with a number of people for each."""

    condition: Ints
    outcome: Ints
    people: Floats

    @classmethod
    def of(cls, condition: Ints, outcome: Ints) -> tuple["RuleCounts", Ints]:
        """The distinct rules with their counts, and the place of each given one among them."""
        first, place = groups(condition, outcome)
        return cls(condition[first], outcome[first], totals(place)), place

    @property
    def itemset(self) -> Ints:
        return itemsets.union(self.condition, self.outcome)

    def find(self, condition: Ints, outcome: Ints) -> Ints:
        """The place of each rule here, or -1."""
        _, group = groups(np.r_[self.condition, condition], np.r_[self.outcome, outcome])
        return itemsets.find(group[: len(self.condition)], group[len(self.condition) :])

    def people_at(self, places: Ints) -> Floats:
        return np.append(self.people, 0)[places]


class Evidence:
    """Closed answers as samples, and open answers as mentions.

    People volunteer their own strongest habits, so the numbers in an open answer are no sample.
    They still bound a support from below, since everyone else's share of it is at least 0.
    """

    def __init__(self, answers: Answers) -> None:
        closed = answers.where(~answers.volunteered)
        self.respondents = len(itemsets.distinct(closed.person))
        # A person who is asked about one condition twice is still one sample.
        first, repeat = groups(closed.condition, closed.person)
        frequency = totals(repeat, closed.frequency) / totals(repeat)
        starts, condition = groups(closed.condition[first])
        self.conditions = closed.condition[first][starts]
        own_condition, own_outcome = _own_terms(answers, closed)
        fair = ~own_condition[first]
        self.frequencies = Samples.of(
            condition[fair], closed.person[first][fair], frequency[fair], len(starts)
        )
        self.meeting = totals(condition[fair], frequency[fair] > 0, len(starts))
        """For each condition, how many people ever meet it."""

        whole = closed.outcome > 0
        frequency, closed = frequency[repeat][whole], closed.where(whole)
        self.asked, rule = RuleCounts.of(closed.condition, closed.outcome)
        supports = closed.frequency * np.nan_to_num(closed.confidence)
        self.supports = totals(rule, supports) / self.asked.people
        """For each rule, the plain mean."""
        # A confidence is only about those who meet the condition, and its namer is one of them.
        met = ~np.isnan(closed.confidence) & (own_condition | ~own_outcome)[whole]
        rules = len(self.asked.people)
        self.confidences = Samples.of(rule[met], closed.person[met], closed.confidence[met], rules)
        away = self.confidences.values - self.confidences.mean[rule[met]]
        self.co_scatter = totals(rule[met], frequency[met] * away, rules)
        """For each rule, the sum of products of frequency and confidence around their means."""

        told = answers.where(answers.volunteered & (answers.outcome > 0))
        self.volunteered, _ = RuleCounts.of(told.condition, told.outcome)
        parts, source = itemsets.all_subsets(itemsets.union(told.condition, told.outcome))
        own, same = groups(parts, told.person[source])
        stated = np.zeros(len(own))
        np.maximum.at(stated, same, told.implied(parts, source))
        starts, part = groups(parts[own])
        self._mentioned, self._mentions = parts[own][starts], totals(part)
        stated /= len(itemsets.distinct(answers.person)) + UNHEARD_PEOPLE
        self._stated = totals(part, stated)

    def mentions(self, keys: Ints) -> Floats:
        """How many people volunteered each itemset, alone or within a larger one."""
        return look_up(self._mentioned, self._mentions, keys)

    def stated(self, keys: Ints) -> Floats:
        """The part of each itemset's mean support that people volunteered."""
        return look_up(self._mentioned, self._stated, keys)


def _own_terms(answers: Answers, closed: Answers) -> tuple[Bools, Bools]:
    """Whether a closed answer's condition, and its outcome, has a term that its author brought in.

    Such a question exists only because this person has the habit, so they are no sample for it.
    """
    terms = itemsets.members(itemsets.union(answers.condition, answers.outcome)).ravel()
    first, _ = groups(terms)
    namer = np.full(terms.max(initial=0) + 1, -1)
    rows = first // itemsets.SLOTS
    namer[terms[first]] = np.where(
        answers.volunteered[rows] & (terms[first] > 0), answers.person[rows], -1
    )
    condition, outcome = (
        np.asarray((namer[itemsets.members(side)] == closed.person[:, None]).any(axis=1))
        for side in (closed.condition, closed.outcome)
    )
    return condition, outcome
