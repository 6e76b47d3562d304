"""What `bayes` saves over the paper's lottery, and whether F1 holds."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.filtering.peer import dawid_skene
from benchmarks.filtering.trials import RUNS, Sets, Trials, compared, figure
from benchmarks.markdown import section, table
from crowdsite import figures
from filtering.engine.design import Design, Sureness
from filtering.engine.simulation.planted import PlantedCrowd, plant
from filtering.engine.simulation.runs import run_planted

COLUMNS = ("Runs", "`lottery`", "`bayes`", "Share of the votes", "Change in F1")
FEW_RUNS = {"restaurants": 2, "hotels": 2, "snow-rte": 3, "tweet-sentiment": 3, "slr-screening": 10}
"""For the side tables."""

PLANTED: Mapping[str, tuple[tuple[float, ...], Mapping[str, Any]]] = {
    "5% pass": ((0.3, 0.4, 0.4), {}),
    "6% pass, voters lean to no": ((0.3, 0.4, 0.5), {"lean_to_no": 1.0}),
    "8% pass one criterion, voters lean to no": ((0.08,), {"lean_to_no": 1.0}),
    "28% pass, 20% spammers": ((0.5, 0.7, 0.8), {"spammers": 0.2}),
    "6% pass, lean to no, 20% spammers": ((0.3, 0.4, 0.5), {"lean_to_no": 0.7, "spammers": 0.2}),
}
"""Each crowd's pass rates by criterion, and its faults."""
PLANTED_ITEMS, PLANTED_PEOPLE, PLANTED_RUNS = 400, 60, 8

CHOICE_RUNS = {"restaurants": 1, "hotels": 1, "snow-rte": 2, "tweet-sentiment": 2}
CONCURRENCY = 25


def recorded(sets: Sets) -> str:
    rows = []
    for name in RUNS:
        lottery, bayes = sets.trials(name, "lottery"), sets.trials(name, "bayes")
        review = f"{lottery.in_review():.0%}, {bayes.in_review():.0%}"
        rows.append([*compared(name, lottery, bayes), review])
    return section(
        "Votes saved",
        "`bayes` at its standard setting, against the paper's `lottery` on the same luck.",
        table(("Set", *COLUMNS, "Left to review"), rows),
    )


def baselines(sets: Sets) -> str:
    rows = []
    for name, runs in FEW_RUNS.items():
        fixed = sets.trials(name, "fixed", runs)
        ordered = [
            sets.trials(name, strategy, runs).cell()
            if len(sets.recordings[name].criteria) > 1
            else "–"
            for strategy in ("random", "clairvoyant")
        ]
        peer = dawid_skene(fixed).cell() if sets.recordings[name].named else "–"
        rows.append((name, str(len(fixed.runs)), fixed.cell(), *ordered, peer))
    return section(
        "Baselines and the outside peer",
        "`fixed` takes five votes on every pair. `clairvoyant` knows the best order of the "
        "criteria. With one criterion, it and `random` are the same as `lottery`. Crowd-Kit's "
        "Dawid-Skene gets the votes of `fixed`, and needs named voters.",
        table(("Set", "Runs", "`fixed`", "`random`", "`clairvoyant`", "Dawid-Skene"), rows),
    )


def harder(sets: Sets) -> str:
    rows = []
    for name, runs in (("restaurants", 1), ("hotels", 2)):
        lottery, bayes = (sets.trials(name, s, runs, negated=True) for s in ("lottery", "bayes"))
        passing = np.mean([len(run.passing) / run.design.items for run in lottery.runs])
        rows.append(compared(f"{name}, negated: {passing:.0%} pass", lottery, bayes))
    for name, (rates, faults) in PLANTED.items():
        lottery, bayes = (_planted(s, rates, faults) for s in ("lottery", "bayes"))
        rows.append(compared(f"Planted: {name}", lottery, bayes))
    return section(
        "Other queries and crowds",
        "In a negated query, each criterion wants its commoner answer. A planted crowd is "
        f"{PLANTED_PEOPLE} simulated people on {PLANTED_ITEMS} items, with three criteria unless "
        "the row says one. Half of the spammers vote at random, and half always the same.",
        table(("Crowd", *COLUMNS), rows),
    )


def _planted(strategy: str, rates: tuple[float, ...], faults: Mapping[str, Any]) -> Trials:
    return Trials(
        [
            run_planted(
                Design(strategy, PLANTED_ITEMS, len(rates), seed),
                PlantedCrowd(plant(PLANTED_ITEMS, rates, seed), seed, PLANTED_PEOPLE, **faults),
            )
            for seed in range(PLANTED_RUNS)
        ]
    )


def choices(sets: Sets, out: Path) -> str:
    picture, _ = figures.blank(7.2, 5.4)
    picture.clear()
    rows: dict[str, list[str]] = {}
    for axes, (name, runs) in zip(picture.subplots(2, 2).flat, CHOICE_RUNS.items(), strict=True):
        lottery = sets.trials(name, "lottery", runs)
        lottery_votes, lottery_f1, *_ = lottery.resampled()
        rows.setdefault("`lottery`", []).append(_with_recall(lottery))
        for worse, label in ((False, "both errors alike"), (True, "a wrong rejection is worse")):
            points = []
            for sureness in Sureness:
                trials = sets.trials(
                    name, "bayes", runs, sureness=sureness, rejection_is_worse=worse
                )
                votes, f1, *_ = trials.resampled()
                points.append((votes[0], f1[0], 1.96 * (f1 - lottery_f1)[1:].std()))
                row = rows.setdefault(f"{sureness.capitalize()}, {label}", [])
                row.append(_with_recall(trials))
            x, y, error = zip(*points, strict=True)
            axes.errorbar(x, y, error, marker="o", elinewidth=0.6, label=f"bayes, {label}")
        axes.plot(lottery_votes[0], lottery_f1[0], "s", label="lottery")
        axes.set(title=name, xlabel="Votes per item", ylabel="F1", xlim=(0, None))
    picture.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    (out / "filtering-choices.svg").write_bytes(figures.render(picture, "svg"))
    return section(
        "Quick, standard and careful",
        "Votes per item / F1 / recall, on fewer runs than the first table. In the figure, each "
        "line runs from quick through standard to careful, and a bar is the 95% interval of the "
        "difference from `lottery`.",
        table(("Choice", *CHOICE_RUNS), [(label, *cells) for label, cells in rows.items()]),
        "![F1 against votes per item, for each choice and for the lottery]"
        "(figures/filtering-choices.svg)",
    )


def _with_recall(trials: Trials) -> str:
    votes, f1, _, recall = trials.resampled()
    return f"{votes[0]:.2f} / {f1[0]:.3f} / {recall[0]:.2f}"


def live_crowd(sets: Sets) -> str:
    rows = []
    for name, runs in FEW_RUNS.items():
        calm, live = (sets.trials(name, "bayes", runs, concurrency=n) for n in (1, CONCURRENCY))
        (votes, *_), (live_votes, *_) = calm.resampled(), live.resampled()
        *cells, _, change = compared(name, calm, live)
        rows.append((*cells, figure(100 * (live_votes / votes - 1), "+.1f"), change))
    return section(
        "A simultaneous crowd",
        f"`bayes` with {CONCURRENCY} people at once. Scores are up to {CONCURRENCY} votes old, and "
        "a tenth of the leases are abandoned.",
        table(
            ("Set", "Runs", "One at a time", "At once", "Change in votes, %", "Change in F1"), rows
        ),
    )
