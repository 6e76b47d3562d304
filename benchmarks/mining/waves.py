"""Whether the interval of a paired change holds, and how large a change it finds."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import stdtrit

from benchmarks.markdown import section, table
from crowdsite.engine.arrays import Floats
from crowdsite.engine.seeds import generator
from mining.engine.changes import shift
from mining.engine.design import CONFIDENCES

DRAWS, POPULATION = 2000, 100_000
PEOPLE = (5, 10, 30, 100, 300)
Crowd = Callable[[np.random.Generator], tuple[Floats, Floats]]


def taking_up(share: float) -> Crowd:
    """A few people take up a daily habit, and the others never have it."""
    return lambda rng: (np.zeros(POPULATION), (rng.random(POPULATION) < share).astype(float))


def drifting(step: float) -> Crowd:
    """Confidences on the usual scale, each said with an error of 15 points."""

    def crowd(rng: np.random.Generator) -> tuple[Floats, Floats]:
        own, scale = rng.beta(2, 3, POPULATION), np.array(CONFIDENCES)
        said = own + np.array([[0], [step]]) + rng.normal(0, 0.15, (2, POPULATION))
        before, after = scale[abs(said[..., None] - scale).argmin(axis=-1)]
        return before, after

    return crowd


def halving(rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Skewed supports with a mean of 10%, which fall by half."""
    own = rng.beta(0.4, 3.6, POPULATION)
    return own, own * rng.random(POPULATION)


CROWDS = {
    "Confidence, no change": drifting(0),
    "Confidence, up about 10 points": drifting(0.1),
    "Confidence, up about 20 points": drifting(0.2),
    "Support, from 10% to 5%": halving,
    "Support, 5% take up a daily habit": taking_up(0.05),
}


def row(name: str, crowd: Crowd) -> Sequence[str]:
    rng, cells = generator(0, name), [name]
    before, after = crowd(rng)
    truth = (after - before).mean()
    for people in PEOPLE:
        samples = rng.integers(POPULATION, size=(DRAWS, people))
        shifts = filter(None, (shift(before[each], after[each]) for each in samples))
        mean, low, high = np.array([each.change for each in shifts]).T
        error = (after - before)[samples].std(axis=1, ddof=1) / np.sqrt(people)
        by_t = abs(mean - truth) <= stdtrit(people - 1, 0.975) * error
        held, found = (low <= truth) & (truth <= high), (low > 0) | (high < 0)
        cells.append(f"{held.mean():.1%} ({by_t.mean():.0%}), {found.mean():.0%}")
    return cells


def coverage() -> str:
    return section(
        "Waves",
        f"Each cell is from {DRAWS:,} samples of generated pairs of answers. It gives how often "
        "the 95% interval holds the true change, the same for a paired t interval in brackets, and "
        "how often the interval leaves out 0.",
        table(["Pairs", *map(str, PEOPLE)], (row(*each) for each in CROWDS.items())),
    )
