"""Whether what the site tells a researcher holds: the wording check, forecasts and audits."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from benchmarks.filtering.savings import FEW_RUNS
from benchmarks.filtering.trials import RUNS, Sets, Trials, compared, share
from benchmarks.markdown import section, table
from crowdsite.analysis import fold
from crowdsite.engine.simulation import Simulation
from filtering.engine.audit import draw_sample, estimate
from filtering.engine.bayes.contradictions import agreements
from filtering.engine.board import CHECK_VOTES
from filtering.engine.design import Design
from filtering.engine.findings import State
from filtering.engine.simulation.forecast import FIRM, NEXT, ItemProgress, forecast
from filtering.engine.simulation.replay import Recording, ReplayedCrowd
from filtering.engine.simulation.runs import Run, some_known
from filtering.engine.strategies import chooser, filterer

KNOWN, KNOWN_RUNS, WORDING_DRAWS = 30, 20, 300
CLOSE = 0.2
FORECAST_RUNS = {"restaurants": 2}
"""Where the main comparison has more runs than a forecast needs."""
AUDITS = 300


def known_answers(sets: Sets) -> str:
    recording = sets.recordings["slr-screening"]
    told = sets.trials("slr-screening", "bayes", KNOWN_RUNS, known=KNOWN)
    early = np.transpose([_early_flags(recording, seed) for seed in range(WORDING_DRAWS)])
    late = [agreements(run.design.known, run.votes, run.design.criteria) for run in told.runs]
    flags = [
        (text, share(early[number]), share(each[number].flagged for each in late))
        for number, text in enumerate(recording.criteria)
    ]
    rows = []
    for name, runs in (("slr-screening", KNOWN_RUNS), ("snow-rte", FEW_RUNS["snow-rte"])):
        told, untold = (sets.trials(name, "bayes", runs, known=n) for n in (KNOWN, 0))
        # Scored alike: without the items whose answers the other run was given.
        same = [
            replace(run, design=other.design)
            for run, other in zip(untold.runs, told.runs, strict=True)
        ]
        rows.append(compared(name, Trials(same), told))
    return section(
        "Known answers and the wording check",
        f"How often each criterion of slr-screening is flagged, with {KNOWN} random items known.",
        table(("Criterion", f"After {CHECK_VOTES} votes on each known pair", "At the end"), flags),
        f"`bayes` without and with {KNOWN} known items. F1 is for the other items, and the votes "
        "include those on the known ones.",
        table(("Set", "Runs", "Without", "With", "Share of the votes", "Change in F1"), rows),
    )


def _early_flags(recording: Recording, seed: int) -> list[bool]:
    """Known pairs come first under every strategy, so the cheapest to run will do."""
    known, criteria = some_known(recording, KNOWN, seed), len(recording.criteria)
    design = Design("lottery", len(recording.items), criteria, seed, known=known)
    crowd = ReplayedCrowd(recording, seed)
    votes = Simulation(
        filterer(design), chooser("lottery"), crowd, seed=seed, budget=CHECK_VOTES * len(known)
    )
    return [each.flagged for each in agreements(known, votes, criteria)]


class Foretold(NamedTuple):
    firm: bool
    close: bool
    in_range: bool
    next_error: float
    """The relative error of the count of items that the next votes would finish."""


def forecasts(sets: Sets) -> str:
    rows, firm, shares = [], [], []
    for name in RUNS:
        row = [name]
        for strategy in ("bayes", "lottery"):
            runs = sets.trials(name, strategy, FORECAST_RUNS.get(name)).runs
            early = [_foretold(run, 0.25) for run in runs]
            row += [share(each.close for each in early), share(each.in_range for each in early)]
            shares.append(np.mean([(each.close, each.in_range) for each in early], axis=0))
            later = [_foretold(run, 0.5) for run in runs if run.design.items >= FIRM]
            firm += [each for each in early + later if each.firm]
        rows.append(row)
    means = np.reshape(shares, (len(RUNS), -1)).mean(axis=0)
    rows.append(["Mean of the sets", *(f"{each:.0%}" for each in means)])
    median, most = np.quantile([each.next_error for each in firm], (0.5, 0.8))
    columns = ("`bayes`: within 20%", "In the range", "`lottery`: within 20%", "In the range")
    return section(
        "Forecast",
        "Made when a run had spent a quarter of its votes, and compared with its total. The range "
        "is meant to hold nine times in ten. At that point it has about a quarter of the items to "
        "go by: 5 restaurants, or 25 hotels or papers.",
        table(("Set", *columns), rows),
        f"The site shows the total as one number once {FIRM} items are finished. Of such forecasts "
        f"at a quarter or half of the way, {share(each.close for each in firm)} were within 20%. "
        f"Their count of items that the next {NEXT} votes would finish was off by {median:.0%} at "
        f"the median, and by at most {most:.0%} in four runs of five.",
    )


def _foretold(run: Run, way: float) -> Foretold:
    total = len(run.votes)
    so_far = fold(filterer(run.design), run.votes[: int(way * total)]).findings()
    ahead = forecast(run.design, ItemProgress.of(so_far))
    later = fold(filterer(run.design), run.votes[: ahead.spent + NEXT]).findings().items
    finished = ahead.pending - sum(each.state is State.PENDING for each in later)
    return Foretold(
        firm=ahead.firm,
        close=abs(ahead.total - total) <= CLOSE * total,
        in_range=ahead.low <= total - ahead.spent <= ahead.high,
        next_error=abs(ahead.next_finished - finished) / max(finished, 1),
    )


def audits(sets: Sets) -> str:
    rows = []
    for name in RUNS:
        runs = islice(cycle(sets.trials(name, "bayes").runs), AUDITS)
        results = [list(_audited(run, seed)) for seed, run in enumerate(runs)]
        for label, outcomes in zip(("all", "half"), zip(*results, strict=True), strict=True):
            judged, *covered = zip(*outcomes, strict=True)
            cells = (share(bool(x) for x in each if x is not None) for each in covered)
            rows.append((name, f"{np.array(judged).mean():.0f} ({label})", *cells))
    return section(
        "Audit",
        "How often the 95% intervals hold the truth, over random audits of `bayes` runs. The true "
        "answers stand in for the researcher, who judges all or half of the suggested sample. "
        "Audits where a figure has no meaning, such as recall where no item passes, are left out.",
        table(("Set", "Items judged", "Wrongly rejected", "Recall", "Precision"), rows),
    )


def _audited(run: Run, seed: int) -> Iterator[tuple[int | None, ...]]:
    """The number judged, and whether each interval covers: for the whole sample, then for half."""
    summary = run.summary()
    kept, score = set(summary.kept), summary.score
    sample = draw_sample(kept, set(range(run.design.items)) - kept, seed)
    for judged in (len(sample.order), len(sample.order) // 2):
        audit = estimate(sample, {item: item in run.passing for item in sample.order[:judged]})
        intervals = (audit.wrongly_rejected, audit.recall, audit.precision)
        covered = (
            None if interval is None or truth is None else interval.low <= truth <= interval.high
            for interval, truth in zip(
                intervals, (score.misses, score.recall, score.precision), strict=True
            )
        )
        yield judged, *covered
