"""The populations, and repeated runs on them, each made once however many tables use it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple

import numpy as np

from crowdsite.engine.arrays import Floats
from crowdsite.engine.scores import Score
from crowdsite.engine.seeds import generator
from crowdsite.engine.sitting import USUAL_SITTING, Sitting
from mining.engine.design import Design
from mining.engine.findings import Estimate, Findings, Prediction, State
from mining.engine.rules import Rule, RuleAnswer
from mining.engine.simulation.census import Census
from mining.engine.simulation.crowds import DropdownCrowd, PaperCrowd
from mining.engine.simulation.population import Population
from mining.engine.simulation.synthetic import DAYS, niches, population_of
from mining.engine.simulation.trials import run_trial
from mining.engine.strategies import DEFAULT_STRATEGY
from mining.simulation.transactions import read_population

REAL = ("student-days", "movielens-genres", "retail")
THRESHOLDS = {
    "student-days": (0.03, 0.3),
    "movielens-genres": (0.03, 0.3),
    "retail": (0.02, 0.2),
    "uneven": (0.02, 0.3),
    "sparse": (0.01, 0.3),
    "wide": (0.01, 0.2),
}
PAPER_THRESHOLDS = {"retail": (0.01, 0.15), "movielens-genres": (0.04, 0.2)}
RETAIL_PERSONS = 3000
SEEDS = 20
BUDGET = 2000
MARKS = (200, 400, 500, 600, 650, 1000)
"""The questions after which the main runs are scored on their way."""
PLAUSIBLE = 0.1
"""A run keeps the estimates above this probability: those that a dashboard does not dismiss."""


class Case(NamedTuple):
    name: str
    strategy: str = DEFAULT_STRATEGY
    paper: bool = False
    """Whether respondents, thresholds and truth follow the paper's protocol."""
    sitting: Sitting = USUAL_SITTING
    concurrency: int = 1
    careless: float = 0
    constant: float = 0
    middling: float = 0
    faults: tuple[str, ...] = ()
    marks: tuple[int, ...] = MARKS
    settings: tuple[tuple[str, Any], ...] = ()
    """Fields of the design."""


@dataclass(frozen=True)
class Run:
    scores: dict[int, Score]
    probabilities: dict[int, Floats]
    """Of every listed rule. Both are by the number of questions."""
    estimates: list[Estimate]
    significant: list[Estimate]
    prediction: Prediction | None
    truth: set[Rule]
    census: Census
    answers: list[RuleAnswer]
    honest: set[int]
    """Those of the people who took part."""
    others: set[int]
    doubted: set[int]
    seconds: float

    def f(self, questions: int = BUDGET) -> float:
        return self.scores[questions].f or 0


class Lab:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.population: Callable[[str], Population] = cache(self._population)
        self._truth = cache(self._make_truth)
        self._run = cache(self._make_run)

    def _population(self, name: str) -> Population:
        if name == "sparse":
            return niches()
        if name == "uneven":
            return quest(evenness=0.1)
        if name == "wide":
            return quest(terms=400, patterns=150, persons=300)
        persons = RETAIL_PERSONS if name == "retail" else None
        return read_population(self._folder / name / "transactions.csv", persons)

    def design(self, case: Case) -> Design:
        thresholds = (PAPER_THRESHOLDS if case.paper else THRESHOLDS)[case.name]
        return replace(Design(case.strategy, *thresholds), **dict(case.settings))

    def crowd(self, case: Case, seed: int) -> PaperCrowd:
        shares = {name: getattr(case, name) for name in ("careless", "constant", "middling")}
        population, design = self.population(case.name), self.design(case)
        if case.paper:
            return PaperCrowd(population, design, seed)
        return DropdownCrowd(population, design, seed, faults=case.faults, **shares)

    def truth(self, case: Case, seed: int = 0) -> set[Rule]:
        """With faults or careless people, each seed has a census of its own."""
        design = self.design(case)
        varies = case.faults or case.careless or case.constant or case.middling
        same = case._replace(strategy=DEFAULT_STRATEGY, concurrency=1, marks=())
        truth = self._truth(
            same._replace(settings=(("max_size", design.max_size),)), seed * bool(varies)
        )
        return truth & set(design.rules) if design.closed_world else truth

    def _make_truth(self, case: Case, seed: int) -> set[Rule]:
        return self.crowd(case, seed).census.true_rules(self.design(case))

    def runs(self, case: Case, seeds: int = SEEDS) -> Sequence[Run]:
        return [self._run(case, seed) for seed in range(seeds)]

    def _make_run(self, case: Case, seed: int) -> Run:
        design, truth = replace(self.design(case), seed=seed), self.truth(case, seed)
        crowd = self.crowd(case, seed)
        probabilities: dict[int, Floats] = {}

        def note(questions: int, findings: Findings) -> None:
            probabilities[questions] = np.array([each.probability for each in findings.estimates])

        began = process_time()
        trial = run_trial(
            design,
            crowd,
            truth,
            budget=BUDGET,
            sitting=case.sitting,
            concurrency=case.concurrency,
            marks=case.marks,
            on_mark=note,
        )
        seconds = process_time() - began
        people = {answer.person for answer in trial.answers}
        others = crowd.inattentive if isinstance(crowd, DropdownCrowd) else set()
        found = trial.findings
        return Run(
            trial.scores,
            probabilities,
            [each for each in found.estimates if each.probability > PLAUSIBLE],
            [each for each in found.estimates if found.state(each) is State.SIGNIFICANT],
            found.prediction,
            truth,
            crowd.census,
            trial.answers,
            people - others,
            people & others,
            {flag.person for flag in found.careless},
            seconds,
        )


def quest(
    terms: int = 60, patterns: int = 30, persons: int = 500, evenness: float = 1.0
) -> Population:
    """Transactions built from overlapping patterns, after IBM Quest (Agrawal and Srikant 1994).

    Unlike in Quest, each person has their own weights over the patterns. The lower `evenness`, the
    more of a person's days go to a few of them.
    """
    rng = generator(0, "quest")
    popularity = rng.dirichlet(np.full(terms, 2.0))
    members = np.zeros((patterns, terms), bool)
    for pattern in members:
        pattern[rng.choice(terms, rng.integers(2, 5), False, popularity)] = True
    weights = rng.dirichlet(evenness * patterns * rng.dirichlet(np.full(patterns, 2.0)), persons)
    kept = rng.uniform(0.5, 0.95, patterns)
    days = rng.random((persons, DAYS, terms)) < popularity / 2
    for own_days, own_weights in zip(days, weights, strict=True):
        for chosen in rng.choice(patterns, (2, DAYS), p=own_weights):
            own_days |= members[chosen] & (rng.random((DAYS, terms)) < kept[chosen, None])
    return population_of([f"term {number + 1}" for number in range(terms)], days)
