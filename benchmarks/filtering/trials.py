"""Repeated runs on recorded and planted crowds, and their figures with 95% intervals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from crowdsite.engine.arrays import Floats
from crowdsite.engine.seeds import generator
from filtering.engine.design import Design, Sureness
from filtering.engine.simulation.replay import Condition, Recording
from filtering.engine.simulation.runs import Run, run_recorded, some_known
from filtering.simulation.recorded import read_recording

RUNS = {
    "restaurants": 8,
    "hotels": 5,
    "snow-rte": 8,
    "tweet-sentiment": 6,
    "slr-screening": 30,
}
"""Of each query of each recorded set, in the main comparison."""
RESAMPLES = 2000


@dataclass(frozen=True)
class Trials:
    """Runs in the order of their seeds, so that two strategies' runs pair up."""

    runs: Sequence[Run]

    def resampled(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Votes per item, F1, precision and recall: of the runs, then of each bootstrap draw.

        Trials of one length are resampled alike, so differences between them are paired.
        """
        summaries = [run.summary() for run in self.runs]
        counts = np.array(
            [
                (s.votes, s.items, s.score.hits, s.score.false_alarms, s.score.misses)
                for s in summaries
            ]
        )
        size = len(counts)
        weights = generator(0, "bootstrap").multinomial(size, np.full(size, 1 / size), RESAMPLES)
        votes, items, hits, alarms, misses = (np.vstack([np.ones(size), weights]) @ counts).T
        f1 = 2 * hits / (2 * hits + alarms + misses)
        return votes / items, f1, hits / (hits + alarms), hits / (hits + misses)

    def in_review(self) -> float:
        return float(np.mean([run.summary().in_review / run.design.items for run in self.runs]))

    def cell(self) -> str:
        votes, f1, *_ = self.resampled()
        return f"{figure(votes, '.2f')} / {figure(f1, '.3f')}"


class Case(NamedTuple):
    name: str
    strategy: str
    negated: bool = False
    known: int = 0
    concurrency: int = 1
    sureness: Sureness = Sureness.STANDARD
    rejection_is_worse: bool = False


class Sets:
    """The recorded sets. A run is made once, however many tables use it."""

    def __init__(self, folder: Path) -> None:
        self.recordings = {name: read_recording(folder / name) for name in RUNS}
        self._queries = cache(self._make_queries)
        self._run = cache(self._make_run)

    def trials(self, name: str, strategy: str, runs: int | None = None, **settings: Any) -> Trials:
        """Every query of the set, so many times each. The settings are those of a `Case`."""
        case = Case(name, strategy, **settings)
        numbers = range(len(self._queries(name, case.negated)))
        return Trials(
            [self._run(case, n, run) for run in range(runs or RUNS[name]) for n in numbers]
        )

    def _make_queries(self, name: str, negated: bool) -> list[Recording]:
        """Every triple of criteria. Negated, each criterion wants its commoner true answer."""
        recording = self.recordings[name]
        conditions = [
            Condition(each, not negated or _mostly_met(recording, each))
            for each in range(len(recording.criteria))
        ]
        size = min(3, len(conditions))
        return [recording.query(chosen) for chosen in combinations(conditions, size)]

    def _make_run(self, case: Case, number: int, run: int) -> Run:
        query, seed = self._queries(case.name, case.negated)[number], 1000 * run + number
        size, known = (len(query.items), len(query.criteria)), some_known(query, case.known, seed)
        design = Design(case.strategy, *size, seed, case.sureness, case.rejection_is_worse, known)
        return run_recorded(design, query, concurrency=case.concurrency)


def _mostly_met(recording: Recording, criterion: int) -> bool:
    return 2 * len(recording.query([Condition(criterion)]).passing()) >= len(recording.items)


def figure(resampled: Floats, form: str) -> str:
    """The first value, with half the width of the 95% interval of the rest."""
    low, high = np.quantile(resampled[1:], (0.025, 0.975))
    return f"{resampled[0]:{form}} ± {(high - low) / 2:{form.lstrip('+')}}".replace("-", "−")


def compared(name: str, base: Trials, other: Trials) -> list[str]:
    """A row: both figures, the ratio of the votes, and the change in F1."""
    (votes, f1, *_), (other_votes, other_f1, *_) = base.resampled(), other.resampled()
    return [
        name,
        f"{len(base.runs):,}",
        f"{votes[0]:.2f} / {f1[0]:.3f}",
        f"{other_votes[0]:.2f} / {other_f1[0]:.3f}",
        figure(other_votes / votes, ".2f"),
        figure(other_f1 - f1, "+.3f"),
    ]


def share(outcomes: Iterable[bool]) -> str:
    """A percentage, with its counts, from which its uncertainty follows."""
    counted = list(outcomes)
    return f"{np.mean(counted):.0%} ({sum(counted):,}/{len(counted):,})" if counted else "–"
