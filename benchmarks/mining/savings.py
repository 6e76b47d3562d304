"""What `pooled` saves, how far its probabilities can be trusted, and what it withstands."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from benchmarks.markdown import section, table
from benchmarks.mining.runs import BUDGET, REAL, SEEDS, Case, Lab, Run
from benchmarks.mining.showing import mean, plot, share
from mining.engine.findings import SURE
from mining.engine.rules import Rule

FEWER_SEEDS = 8


def questions(lab: Lab, out: Path) -> str:
    runs = {
        name: {each: lab.runs(Case(name, each)) for each in ("pooled", "crowdminer")}
        for name in REAL
    }
    cells = (("crowdminer", BUDGET), ("pooled", 400), ("pooled", 650), ("pooled", BUDGET))
    designs = [lab.design(Case(name)) for name in REAL]
    rows: list[Sequence[object]] = [
        ["Support, confidence", *(f"{each.support}, {each.confidence}" for each in designs)],
        ["True rules", *(len(lab.truth(Case(name))) for name in REAL)],
        *(
            [
                f"F of `{strategy}` at {mark:,}",
                *(mean(run.f(mark) for run in runs[name][strategy]) for name in REAL),
            ]
            for strategy, mark in cells
        ),
    ]
    return section(
        "Questions saved",
        f"Means of {SEEDS} seeds.",
        table(["", *REAL], rows),
        plot(runs, out / "mining-questions.svg", "F against questions, for both strategies"),
    )


def _sure(runs: Sequence[Run], truth: set[Rule]) -> list[list[bool]]:
    return [[e.rule in truth for e in run.estimates if e.probability >= SURE] for run in runs]


def calibration(lab: Lab) -> str:
    rows = []
    for name in (*REAL, "sparse"):
        runs = lab.runs(Case(name)) if name in REAL else lab.runs(Case(name, marks=()), FEWER_SEEDS)
        sure, means = _sure(runs, lab.truth(Case(name))), cache(lab.population(name).means)
        covered = (
            share(
                [
                    interval.low <= true <= interval.high
                    for each in run.estimates
                    if (interval := (each.support, each.confidence)[side])
                    and (true := means(each.rule)[side]) is not None
                ]
                for run in runs
            )
            for side in (0, 1)
        )
        f = mean(run.f() for run in runs)
        rows.append([name, len(runs), f, mean(map(len, sure), ".0f"), share(sure), *covered])
    return section(
        "Calibration",
        "Sure rules have a probability of 0.9 or more. Coverage is of the 90% intervals of the "
        "rules above 0.1. In the generated set, sparse, few people hold each habit.",
        table(
            [
                "Set",
                "Seeds",
                "F",
                "Sure rules",
                "Of which true",
                "Support covered",
                "Confidence covered",
            ],
            rows,
        ),
    )


def harder_crowds(lab: Lab) -> str:
    crowds = {
        "All honest": (Case(""), SEEDS),
        "10% careless": (Case("", careless=0.1, marks=()), FEWER_SEEDS),
        "10% constant": (Case("", constant=0.1, marks=()), FEWER_SEEDS // 2),
        "25 at once": (Case("", concurrency=25, marks=()), FEWER_SEEDS),
    }
    rows = []
    changes: defaultdict[str, list[float]] = defaultdict(list)
    for label, (case, seeds) in crowds.items():
        for name in REAL:
            runs, clean = lab.runs(case._replace(name=name), seeds), lab.runs(Case(name), seeds)
            change = [run.f() - other.f() for run, other in zip(runs, clean, strict=True)]
            changes[label] += change
            rows.append(
                [
                    label,
                    name,
                    seeds,
                    mean(change, "+.3f") if any(change) else "–",
                    share(_sure(runs, lab.truth(Case(name)))),
                    share([each in run.doubted for each in run.honest] for run in runs),
                    share([each in run.doubted for each in run.others] for run in runs),
                ]
            )
    overall = "; ".join(
        f"{label}, {mean(change, '+.3f')}" for label, change in changes.items() if any(change)
    )
    return section(
        "Careless and simultaneous crowds",
        "Careless people pick options at random, and constant ones always pick the same place in "
        "each list. Both volunteer random rules. With 25 at once, scores are up to 25 answers old "
        "and a tenth of the leases are abandoned. That also ends sittings early, so more "
        "people take part.",
        table(
            [
                "Crowd",
                "Set",
                "Seeds",
                "Change in F",
                "Sure rules true",
                "Honest left out",
                "Others left out",
            ],
            rows,
        ),
        f"The change in F over all three sets: {overall}.",
    )


def larger_studies(lab: Lab) -> str:
    seeds, rows = 3, []
    for label, case in (
        (
            "retail, rules of 4 items",
            Case("retail", settings=(("max_size", 4),)),
        ),
        ("Generated, 400 terms", Case("wide")),
    ):
        pooled, paper = (
            lab.runs(case._replace(strategy=each, marks=()), seeds)
            for each in ("pooled", "crowdminer")
        )
        scores = (mean(run.f() for run in runs) for runs in (pooled, paper))
        seconds = mean((run.seconds for run in pooled), ".1f")
        rows.append([label, len(lab.truth(case)), *scores, seconds])
    return section(
        "Longer rules and more terms",
        f"Means of {seeds} seeds.",
        table(["Study", "True rules", "F of `pooled`", "F of `crowdminer`", "Seconds a run"], rows),
    )
