"""What `pooled` saves, how far its probabilities can be trusted, and what it withstands."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.markdown import section, table
from benchmarks.mining.runs import BUDGET, REAL, SEEDS, Case, Lab, Run
from benchmarks.mining.showing import mean, plot, share
from mining.engine.simulation.memory import FAULTS, USUAL_FAULTS

FEWER_SEEDS = 8
STUDENTS, FILMS, RETAIL = REAL
DISTORTIONS = ("conjunction", "inverse", "middle")
CROWDS = (
    *(("no fault", Case(name), SEEDS) for name in REAL),
    *(("the usual four", Case(name, faults=USUAL_FAULTS), FEWER_SEEDS) for name in REAL),
    *(
        (label, Case(name, faults=faults, marks=()), FEWER_SEEDS)
        for label, faults in (
            ("wording", ("wording",)),
            (", ".join(DISTORTIONS), DISTORTIONS),
            ("all nine", FAULTS),
        )
        for name in (STUDENTS, FILMS)
    ),
    ("20% middling", Case(STUDENTS, middling=0.2, marks=()), FEWER_SEEDS),
    ("10% careless, 5% constant", Case(FILMS, careless=0.1, constant=0.05, marks=()), FEWER_SEEDS),
    ("25 at once", Case(FILMS, concurrency=25, marks=()), FEWER_SEEDS),
    *(("no fault", Case(name, marks=()), FEWER_SEEDS) for name in ("uneven", "sparse")),
)


def questions(lab: Lab, out: Path) -> str:
    def rows(faults: tuple[str, ...], seeds: int) -> list[Sequence[object]]:
        def row(strategy: str, mark: int) -> Sequence[object]:
            runs = (lab.runs(Case(name, strategy, faults=faults), seeds) for name in REAL)
            label = f"{'Imperfect' if faults else 'Faultless'}: F of `{strategy}` at {mark:,}"
            return [label, *(mean(run.f(mark) for run in each) for each in runs)]

        return [row("crowdminer", BUDGET), row("pooled", 650), row("pooled", BUDGET)]

    designs = [lab.design(Case(name)) for name in REAL]
    curves = {
        name: {
            each: lab.runs(Case(name, each, faults=USUAL_FAULTS), FEWER_SEEDS)
            for each in ("pooled", "crowdminer")
        }
        for name in REAL
    }
    thresholds = ["Support, confidence", *(f"{e.support}, {e.confidence}" for e in designs)]
    return section(
        "Questions saved",
        f"Imperfect people have the four usual faults ({FEWER_SEEDS} seeds), and faultless ones "
        f"none ({SEEDS} seeds).",
        table(["", *REAL], [thresholds, *rows(USUAL_FAULTS, FEWER_SEEDS), *rows((), SEEDS)]),
        plot(curves, out / "mining-questions.svg", "F against questions, with imperfect people"),
    )


def _covered(run: Run, side: int) -> list[bool]:
    """A missing interval covers nothing."""
    return [
        bool(interval and true is not None and interval.low <= true <= interval.high)
        for each in run.significant
        for interval in [(each.support, each.confidence)[side]]
        for true in [run.census.means(each.rule)[side]]
    ]


def calibration(lab: Lab) -> str:
    rows = []
    for label, case, seeds in CROWDS:
        runs = lab.runs(case, seeds)
        counts = [len(run.significant) for run in runs]
        rows.append(
            [
                case.name,
                label,
                mean(run.f() for run in runs),
                f"{sum(counts) / seeds:.0f} ({min(counts)})",
                share([each.rule in run.truth for each in run.significant] for run in runs),
                *(share(_covered(run, side) for run in runs) for side in (0, 1)),
                mean((run.prediction.covered for run in runs if run.prediction), ".0%"),
                share(
                    [len(a.rule.terms) > 2 for a in r.answers if not a.volunteered] for r in runs
                ),
                share([each in run.doubted for each in run.honest] for run in runs),
                share([each in run.doubted for each in run.others] for run in runs),
            ]
        )
    return section(
        "What is called significant",
        "Coverage is of the significant rules' 90% intervals. Foretold is the dashboard's figure: "
        "the rules whose mean lay within the 90% range predicted without their own answers. With "
        "25 at once, scores are up to 25 answers old and a tenth of the leases are abandoned.",
        table(
            [
                *("Set", "People", "F", "Significant (fewest)", "True"),
                *("Support covered", "Confidence covered", "Foretold", "Long questions"),
                *("Honest left out", "Others left out"),
            ],
            rows,
        ),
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
