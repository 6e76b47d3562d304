"""The outside peer: Crowd-Kit's Dawid-Skene, on the votes that `fixed` collects."""

from dataclasses import replace

from benchmarks.filtering.trials import Trials
from filtering.engine.simulation.runs import Run

ROUNDS = 100


def dawid_skene(fixed: Trials) -> Trials:
    return Trials([_aggregated(run) for run in fixed.runs])


def _aggregated(run: Run) -> Run:
    """One model for each criterion. An item is kept when each of them says yes."""
    # Here, so that the rest of the benchmark can be imported without them.
    import pandas as pd
    from crowdkit.aggregation import DawidSkene

    kept = set(range(run.design.items))
    for criterion in range(run.design.criteria):
        rows = [
            (vote.pair.item, vote.person, int(vote.value > 0))
            for vote in run.votes
            if vote.value and vote.pair.criterion == criterion
        ]
        frame = pd.DataFrame(rows, columns=["task", "worker", "label"])
        labels = DawidSkene(n_iter=ROUNDS).fit_predict(frame)
        kept &= set(labels.index[labels == 1])
    verdicts = [replace(each, passes=item in kept) for item, each in enumerate(run.findings.items)]
    return replace(run, findings=replace(run.findings, items=verdicts))
