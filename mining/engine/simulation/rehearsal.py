"""Rehearsing a study's design on a made-up crowd, beside a fixed questionnaire."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count, permutations
from statistics import fmean

from crowdsite.engine.scores import Point, Spread
from crowdsite.engine.seeds import generator
from crowdsite.engine.sitting import USUAL_SITTING, Sitting
from mining.engine.design import Design
from mining.engine.rules import Rule
from mining.engine.simulation.crowds import DropdownCrowd
from mining.engine.simulation.memory import USUAL_FAULTS
from mining.engine.simulation.synthetic import lifelike
from mining.engine.simulation.trials import Trial, run_trial

LIMITS = {"terms": (2, 200), "rules": (1, 300), "holders": (0.05, 1), "careless": (0, 0.5)}
"""The least and the most of each assumption. They keep a rehearsal short."""
MARKS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75, 1)
"""The shares of the answers at which quality is measured."""


@dataclass(frozen=True, slots=True)
class Assumptions:
    terms: int = 20
    """How many different things people do or feel. The design's own terms are among them."""
    rules: int = 50
    """About how many rules really reach the thresholds."""
    holders: float = 0.8
    """The share of people who have a given habit at all."""
    careless: float = 0.05
    """The share of people who answer at random: half among all options, half among the middle."""
    faults: tuple[str, ...] = USUAL_FAULTS

    def __post_init__(self) -> None:
        for name, (least, most) in LIMITS.items():
            if not least <= getattr(self, name) <= most:
                raise ValueError(f"{name} must be from {least} to {most}")


@dataclass(frozen=True, slots=True)
class Rehearsal:
    adaptive: Sequence[Point]
    fixed: Sequence[Point]
    true_rules: int
    """How many there were in an average run. Few terms may not allow as many as were assumed."""


def rehearse(
    design: Design,
    assumptions: Assumptions,
    *,
    answers: int = 2000,
    sitting: Sitting = USUAL_SITTING,
    runs: int = 3,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Rehearsal:
    """Each run makes up a new crowd, and puts both the design and the questionnaire to it."""
    marks = sorted({max(1, round(mark * answers)) for mark in MARKS})
    terms = _terms_in_play(design, assumptions.terms)
    adaptive: list[Trial] = []
    fixed: list[Trial] = []
    true_rules, done, total = [], count(1), 2 * runs * answers
    run = partial(run_trial, budget=answers, sitting=sitting, marks=marks)
    for seed in range(design.seed, design.seed + runs):
        own = replace(design, seed=seed, trusted=frozenset())
        faults, half = assumptions.faults, assumptions.careless / 2
        people = lifelike(
            own, terms, assumptions.rules, holders=assumptions.holders, seed=seed, faults=faults
        )
        crowd = partial(
            DropdownCrowd, people, own, seed, faults=faults, careless=half, middling=half
        )
        truth = crowd().census.true_rules(own)
        true_rules.append(len(truth))
        for trials, each in ((adaptive, own), (fixed, questionnaire(own, terms, answers))):
            trials.append(run(each, crowd(), truth, on_answer=lambda: progress(next(done), total)))
    progress(total, total)
    return Rehearsal(_curve(adaptive, marks), _curve(fixed, marks), round(fmean(true_rules)))


def questionnaire(design: Design, terms: Sequence[str], answers: int) -> Design:
    """Asks the given rules and every pair of terms in rotation, whatever the answers are.

    That is the paper's `greedy` on a closed list. It is told all the terms, which flatters it.
    """
    pairs = [Rule((first,), (second,)) for first, second in permutations(terms, 2)]
    shuffled = map(pairs.__getitem__, generator(design.seed, "list").permutation(len(pairs)))
    rules = tuple(dict.fromkeys(filter(design.allows, chain(design.rules, shuffled))))
    return replace(
        design,
        strategy="greedy",
        terms=(),
        rules=rules[:answers],
        open_share=0,
        open_decay=None,
        closed_world=True,
    )


def _terms_in_play(design: Design, wanted: int) -> list[str]:
    """The design's own, and made-up ones for what people will volunteer."""
    named = chain(chain.from_iterable(rule.terms for rule in design.rules), design.terms)
    terms = dict.fromkeys(named)
    made_up = (f"term {number}" for number in count(1))
    while len(terms) < wanted:
        terms.setdefault(next(made_up))
    return list(terms)[:wanted]


def _curve(trials: Sequence[Trial], marks: Sequence[int]) -> list[Point]:
    points = []
    for mark in marks:
        # A run that ran out of questions stays as it ended. Finding nothing in nothing is right.
        scores = (trial.scores.get(mark, trial.score).f for trial in trials)
        points.append(Point(mark, *Spread.of([1.0 if f is None else f for f in scores])))
    return points
