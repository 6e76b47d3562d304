"""What a draft would cost and find, from runs of its own design against a simulated crowd."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from crowdsite.engine.scores import Point, Score, Spread
from crowdsite.engine.seeds import generator
from crowdsite.engine.sitting import USUAL_SITTING, Sitting
from filtering.engine.board import CHECK_PAIRS
from filtering.engine.design import Design
from filtering.engine.simulation.planted import PlantedCrowd, plant, planted_texts
from filtering.engine.simulation.runs import Run, run_planted
from filtering.engine.strategies import filterer
from filtering.engine.text.reading import FIND_PERCENT, Reading
from filtering.engine.votes import Pair

SIZE = 12_000
"""The work of a rehearsal, in votes under `bayes`. One takes about 1 ms."""
WITH_WORDS = 2
"""That many times more, since the words and the stop need a few dozen finds to show their worth."""
RUNS = 5
"""Enough for a range, while each run still gets a fair sample of items."""
PILOT = 0.05
"""The share of the size that goes to finding out how many items the rest allows."""
FIXED_COST = 1
"""A pair's five votes under `fixed` take as long to simulate as this many under `bayes`."""
MOST_ITEMS = 2000
"""Each fit looks at every item, so even the pilot takes no more than this."""
POINTS = 10
"""On each curve, after the one at no votes."""


class Difficulty(StrEnum):
    """How hard the criteria are to judge."""

    EASY = "easy"
    MODERATE = "moderate"
    HARD = "hard"


CROWDS = {
    Difficulty.EASY: (0.25, 0.01),
    Difficulty.MODERATE: (0.5, 0.03),
    Difficulty.HARD: (0.7, 0.06),
}
"""A planted crowd's difficulty, and its share of misread pairs. An attentive yes or no is then
right about 94, 87 and 77 times in 100."""


class Telling(StrEnum):
    """How much the items' words say about the criteria."""

    NOTHING = "nothing"
    SOME = "some"
    MUCH = "much"


SEPARATIONS = {Telling.NOTHING: 0.0, Telling.SOME: 1.8, Telling.MUCH: 3.0}
"""See `planted_texts`. With 1.8, the words rank items about as well as in real reviews."""


@dataclass(frozen=True, slots=True)
class Assumptions:
    kept_share: float = 0.2
    """The share of items that truly meet every criterion."""
    difficulty: Difficulty = Difficulty.MODERATE
    careless_share: float = 0.1
    """The share of people who vote without reading."""
    words: Telling | None = None
    """None for a study that reads no words."""
    find_percent: int = FIND_PERCENT

    def __post_init__(self) -> None:
        if not (0 < self.kept_share <= 1 and 0 <= self.careless_share <= 1):
            raise ValueError("Shares run from 0 to 1, and some items must be kept")


@dataclass(frozen=True, slots=True)
class Performance:
    """How one design fared, scaled to the whole study. Items in review count by their lean."""

    votes: Spread
    in_review: Spread
    f1: Spread
    curve: Sequence[Point]
    """Each point is where every run had spent the same share of its votes."""


@dataclass(frozen=True, slots=True)
class Rehearsal:
    own: Performance
    fixed: Performance
    """Five votes on every pair, on the same items and from the same people."""
    items: int
    """How many the crowd has to decide."""
    sampled: int
    """How many stood for them in each run."""


def rehearse(
    design: Design,
    assumptions: Assumptions,
    *,
    sitting: Sitting = USUAL_SITTING,
    size: int = SIZE,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Rehearsal:
    """Time grows in step with `size`."""
    items = len(design.open_items())
    if not items or not design.criteria:
        raise ValueError("There is nothing for a crowd to decide")
    progress(0, RUNS + 1)
    sampled = min(items, MOST_ITEMS)
    trial, crowd = mock_study(
        replace(design, known={}), replace(assumptions, words=None), sampled, run=RUNS
    )
    pilot = run_planted(trial, crowd, sitting=sitting, budget=max(1, round(size * PILOT)))
    cost = len(pilot.votes) / len({vote.pair.item for vote in pilot.votes})
    cost += FIXED_COST * design.criteria
    size *= WITH_WORDS if assumptions.words else 1
    sampled = min(sampled, max(1, round(size * (1 - PILOT) / RUNS / cost)))

    own, fixed = [], []
    for run in range(RUNS):
        progress(run + 1, RUNS + 1)
        trial, crowd = mock_study(design, assumptions, sampled, run)
        own.append(run_planted(trial, crowd, sitting=sitting))
        plain = replace(trial, strategy="fixed", items=sampled, known={}, reading=None)
        fixed.append(run_planted(plain, crowd, sitting=sitting))
    both = _performance(own, sampled, items), _performance(fixed, sampled, items)
    progress(RUNS + 1, RUNS + 1)
    return Rehearsal(*both, items, sampled)


def mock_study(
    design: Design, assumptions: Assumptions, items: int, run: int
) -> tuple[Design, PlantedCrowd]:
    """The design on that many made-up items, followed by some of its known ones, and a crowd."""
    seed = int(generator(design.seed, "rehearsal", run).integers(2**62))
    given = sorted({pair.item for pair in design.known} - design.settled)[:CHECK_PAIRS]
    numbers = {item: items + place for place, item in enumerate(given)}
    known = {
        Pair(numbers[item], criterion): passes
        for (item, criterion), passes in design.known.items()
        if item in numbers
    }
    rate = assumptions.kept_share ** (1 / design.criteria)
    truth = plant(items + len(given), [rate] * design.criteria, seed)
    # Exactly the assumed share passes, or a small sample's luck would swamp the rest.
    passing = max(1, round(assumptions.kept_share * items))
    for item, row in enumerate(truth[:items]):
        if item < passing:
            row[:] = [True] * design.criteria
        elif all(row):
            row[item % design.criteria] = False
    for (item, criterion), passes in known.items():
        truth[item][criterion] = passes
    difficulty, misread = CROWDS[assumptions.difficulty]
    crowd = PlantedCrowd(
        truth, seed, design.team, difficulty, spammers=assumptions.careless_share, misread=misread
    )
    reading = None
    if assumptions.words:
        texts = planted_texts(truth, SEPARATIONS[assumptions.words], seed)
        reading = Reading.of(*texts, assumptions.find_percent)
    trial = replace(
        design,
        items=len(truth),
        seed=seed,
        known=known,
        settled=frozenset(),
        voters={},
        reading=reading,
    )
    return trial, crowd


def _performance(runs: Sequence[Run], sampled: int, items: int) -> Performance:
    scale = items / sampled
    votes, scores = np.transpose([_curve(run, sampled, scale) for run in runs], (2, 1, 0))
    curve = [Point(float(x.mean()), *Spread.of(y)) for x, y in zip(votes, scores, strict=True)]
    in_review = [scale * run.summary().in_review for run in runs]
    return Performance(Spread.of(votes[-1]), Spread.of(in_review), Spread.of(scores[-1]), curve)


def _curve(run: Run, sampled: int, scale: float) -> list[tuple[float, float]]:
    """F1 if the study stopped early. An item that nobody has seen is not kept."""
    engine, seen, spent = filterer(run.design), set(), 0.0
    passing = {item for item in run.passing if item < sampled}
    curve = [(0.0, 0.0)]
    for part in np.array_split(np.arange(len(run.votes)), POINTS):
        for vote in map(run.votes.__getitem__, part):
            engine.add(vote)
            seen.add(vote.pair.item)
            # The wording check takes the same votes in a study of any size.
            spent += scale if vote.pair.item < sampled else 1
        statuses = engine.findings().items
        kept = {item for item in seen if item < sampled and statuses[item].passes}
        curve.append((round(spent), Score.of(kept, passing).f or 0.0))
    return curve
