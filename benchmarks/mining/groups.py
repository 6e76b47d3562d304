"""Whether a study finds a difference between two groups, and only where there is one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from benchmarks.markdown import section, table
from benchmarks.mining.runs import BUDGET, SEEDS, Case, Lab
from crowdsite.engine.seeds import generator, uniform
from mining.engine.design import CONFIDENCES
from mining.engine.groups.differences import Comparison
from mining.engine.rules import Rule, RuleAnswer
from mining.engine.simulation.crowds import PaperCrowd
from mining.engine.simulation.trials import run_trial

CASE = Case("student-days")
MINORITY = 0.35
GAPS = (0, 0.3, 0.45, 0.6)


class TwoGroups:
    """A crowd that is split at random. On one rule, the groups' confidences are moved apart.

    Each person keeps their own distance from the mean, as far as the scale has room.
    """

    def __init__(
        self, crowd: PaperCrowd, seed: int, rule: Rule, gap: float, *, named: bool
    ) -> None:
        self._crowd, self._seed, self._rule, self._named = crowd, seed, rule, named
        said = (crowd.answer(person, rule) for person in range(len(crowd.population)))
        usual = np.array([each.confidence for each in said if each and each.confidence is not None])

        def shift_to(mean: float) -> float:
            return float(brentq(lambda shift: (usual + shift).clip(0, 1).mean() - mean, -1, 1))

        names = ("few", "many") if uniform(seed, "higher") < 0.5 else ("many", "few")
        means = (0.5 + gap / 2, 0.5 - gap / 2) if gap else ()
        self._shifts = dict(zip(names, map(shift_to, means), strict=False))

    def group(self, person: int) -> str:
        return "few" if uniform(self._seed, "group", person) < MINORITY else "many"

    def visitors(self) -> Iterator[int]:
        return self._crowd.visitors()

    def answer(self, person: int, question: Rule) -> RuleAnswer | None:
        if (said := self._crowd.answer(person, question)) is None:
            return None
        if self._shifts and said.rule == self._rule and said.confidence is not None:
            moved = said.confidence + self._shifts[self.group(person)]
            said = replace(said, confidence=min(CONFIDENCES, key=lambda c: abs(c - moved)))
        return replace(said, group=self.group(person)) if self._named else said


class Outcome(NamedTuple):
    found: bool
    wrong: bool
    """Whether any other rule was said to differ."""
    f: float
    covered: list[bool]
    """For the other rules, whether the interval of the difference in confidence holds 0."""


def common_rules(lab: Lab) -> list[Rule]:
    """Of the true rules with two terms, the commoner half."""
    census = lab.crowd(CASE, 0).census
    pairs = sorted(rule for rule in lab.truth(CASE) if len(rule.terms) == 2)
    return sorted(pairs, key=lambda rule: -census.means(rule)[0])[: len(pairs) // 2]


def study(lab: Lab, seed: int, gap: float, *, named: bool) -> Outcome:
    rules = common_rules(lab)
    rule = rules[generator(seed, "planted").integers(len(rules))]
    crowd = TwoGroups(lab.crowd(CASE, seed), seed, rule, gap, named=named)
    design = replace(lab.design(CASE), seed=seed)
    trial = run_trial(design, crowd, lab.truth(CASE), budget=BUDGET)
    people = {a.person for a in trial.answers} - {flag.person for flag in trial.findings.careless}
    compared = Comparison(trial.answers, {p: crowd.group(p) for p in sorted(people)}, steered=named)
    planted = {rule} if gap else set()
    others = (compared.difference(each) for each in compared.tested if each not in planted)
    gaps = [each.confidence for each in others if each and each.confidence]
    differing = set(compared.differing)
    covered = [each.low <= 0 <= each.high for each in gaps]
    return Outcome(
        bool(differing & planted), bool(differing - planted), trial.score.f or 0, covered
    )


def row(lab: Lab, gap: float, named: bool, seeds: range = range(SEEDS)) -> Sequence[object]:
    outcomes = [study(lab, seed, gap, named=named) for seed in seeds]
    return [
        "before launch" if named else "afterwards",
        f"{100 * gap:.0f}",
        f"{sum(each.found for each in outcomes)} of {len(seeds)}" if gap else "",
        f"{sum(each.wrong for each in outcomes)} of {len(seeds)}",
        f"{fmean(holds for each in outcomes for holds in each.covered):.1%}",
        f"{fmean(each.f for each in outcomes):.2f}",
    ]


def power(lab: Lab) -> str:
    header = ["Grouping named", "Points apart", "Found", "Another rule said to differ"]
    return section(
        "Groups",
        f"On {CASE.name}, {MINORITY:.0%} of the people are put into one group at random. In each "
        f"study one of the {len(common_rules(lab))} commoner true rules of two terms is drawn, and "
        "the groups' confidences in that rule alone are moved apart.",
        table(
            [*header, "Intervals that hold 0, where they should", "F"],
            (row(lab, *each) for each in [*((gap, True) for gap in GAPS), (GAPS[-1], False)]),
        ),
    )
