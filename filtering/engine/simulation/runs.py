"""Whole simulated studies, scored against the truth."""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from crowdsite.engine.scores import Score
from crowdsite.engine.seeds import generator
from crowdsite.engine.simulation import Crowd, Simulation
from crowdsite.engine.sitting import USUAL_SITTING, Sitting
from filtering.engine.board import MAX_VOTES
from filtering.engine.design import Design
from filtering.engine.findings import Filter, Findings, State
from filtering.engine.paper.consensus import WEIGHTS, consensus, next_check
from filtering.engine.paper.lottery import Clairvoyant
from filtering.engine.simulation.planted import PlantedCrowd
from filtering.engine.simulation.replay import Recording, ReplayedCrowd
from filtering.engine.strategies import chooser, filterer
from filtering.engine.votes import Pair, Vote

CLAIRVOYANT = "clairvoyant"
COST_REPLAYS = 5
"""How often `clairvoyant` replays every pair to learn what a criterion costs."""


@dataclass(frozen=True, slots=True)
class Summary:
    """What is worth keeping of each of many runs."""

    items: int
    votes: int
    kept: Sequence[int]
    """With the undecided items that lean towards passing."""
    in_review: int
    set_aside: Sequence[int]
    score: Score
    """Of the kept items, apart from those with a known answer."""
    finished_at: Sequence[int]
    """For each item that is no longer pending, the votes spent when it got its last."""


@dataclass(frozen=True)
class Run:
    design: Design
    votes: Sequence[Vote]
    findings: Findings
    passing: Set[int]
    """The items that truly meet every criterion."""

    def summary(self) -> Summary:
        statuses = list(enumerate(self.findings.items))
        kept = [item for item, status in statuses if status.passes]
        given = {pair.item for pair in self.design.known}
        last = {vote.pair.item: spent for spent, vote in enumerate(self.votes, 1)}
        return Summary(
            items=len(statuses),
            votes=len(self.votes),
            kept=kept,
            in_review=sum(status.state is State.REVIEW for _, status in statuses),
            set_aside=[item for item, status in statuses if status.state is State.UNREAD],
            score=Score.of(set(kept) - given, self.passing - given),
            finished_at=[
                last.get(item, len(self.votes) * (each.state is State.UNREAD))
                for item, each in statuses
                if each.state is not State.PENDING
            ],
        )


def run_planted(
    design: Design,
    crowd: PlantedCrowd,
    *,
    sitting: Sitting = USUAL_SITTING,
    budget: int | None = None,
    concurrency: int = 1,
) -> Run:
    engine, choose, seed = filterer(design), chooser(design.strategy), design.seed
    simulation = Simulation(
        engine, choose, crowd, seed=seed, sitting=sitting, budget=budget, concurrency=concurrency
    )
    return Run(design, list(simulation), engine.findings(), crowd.passing())


def run_recorded(
    design: Design, recording: Recording, *, concurrency: int = 1, budget: int | None = None
) -> Run:
    design = replace(design, voters=recording.voters())
    engine: Filter
    if design.strategy == CLAIRVOYANT:
        engine, choose = Clairvoyant(design, best_order(recording)), chooser("random")
    else:
        engine, choose = filterer(design), chooser(design.strategy)
    crowd = ReplayedCrowd(recording, design.seed)
    simulation = Simulation(
        engine, choose, crowd, seed=design.seed, budget=budget, concurrency=concurrency
    )
    return Run(design, list(simulation), engine.findings(), recording.passing())


def some_known(recording: Recording, items: int, seed: int) -> dict[Pair, bool]:
    """The true answers of that many random items."""
    chosen = set(generator(seed, "known").permutation(len(recording.items))[:items].tolist())
    return {pair: passes for pair, passes in recording.truth.items() if pair.item in chosen}


def best_order(recording: Recording) -> list[int]:
    """The criteria by true rejections for each vote that consensus on them takes, best first."""
    failures, costs = [0] * len(recording.criteria), [0] * len(recording.criteria)
    for seed in range(COST_REPLAYS):
        crowd = ReplayedCrowd(recording, seed)
        for pair, passes in recording.truth.items():
            failures[pair.criterion] += not passes
            costs[pair.criterion] += _votes_to_consensus(crowd, pair)
    return sorted(range(len(costs)), key=lambda each: -failures[each] / max(costs[each], 1))


def _votes_to_consensus(crowd: Crowd[Pair, Vote], pair: Pair) -> int:
    yes = no = 0
    for votes in range(MAX_VOTES):
        checked = votes == next_check(votes - 1)
        if (checked and consensus(yes, no) is not None) or not (vote := crowd.answer(0, pair)):
            return votes
        yes += WEIGHTS[max(vote.value, 0)]
        no += WEIGHTS[max(-vote.value, 0)]
    return MAX_VOTES


def finishing_curve(runs: Sequence[Summary], points: int = 100) -> list[tuple[float, float]]:
    """The paper's figure: the share of items processed against votes, averaged over runs."""
    times = np.sort([spent for run in runs for spent in run.finished_at])
    items = sum(run.items for run in runs)
    steps = np.unique(np.linspace(0, max(run.votes for run in runs), points + 1).round())
    shares = np.searchsorted(times, steps, side="right") / max(items, 1)
    return list(zip(steps.tolist(), shares.tolist(), strict=True))
