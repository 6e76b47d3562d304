"""CPU time and memory: of grades, of whole runs, and of rebuilding a large study."""

import resource
from collections.abc import Callable, Sequence
from time import process_time

import numpy as np

from benchmarks.markdown import section, table
from benchmarks.mining.runs import BUDGET, REAL, Case, Lab
from benchmarks.mining.showing import mean
from crowdsite.analysis import fold
from crowdsite.engine.seeds import generator
from crowdsite.engine.sitting import ONE_QUESTION, USUAL_SITTING
from mining.engine.design import Design
from mining.engine.paper import moments
from mining.engine.paper.miner import initial_sums
from mining.engine.rules import Rule, RuleAnswer
from mining.engine.strategies import miner

REPEATS = 3
GRADES = 10_000
STUDIES = ((200, 10_000), (2000, 100_000))
"""Terms and answers."""


def _row(task: str, seconds: Sequence[float]) -> list[str]:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return [task, mean(seconds, ".2f"), f"{peak:.0f}"]


def _timed(task: str, work: Callable[[], object]) -> list[str]:
    seconds = []
    for _ in range(REPEATS):
        began = process_time()
        work()
        seconds.append(process_time() - began)
    return _row(task, seconds)


def _grades() -> list[str]:
    design = Design("crowdminer", 0.03, 0.3)
    answers = generator(0, "grades").random((GRADES, 5, 2)) * (0.1, 0.7)
    sums = np.array([[moments.sums_of(*each) for each in own] for own in answers.tolist()])
    sums = sums.sum(axis=1) + initial_sums(design)
    return _timed(
        f"{GRADES:,} grades", lambda: moments.grades(sums, design.support, design.confidence)
    )


def _rebuild(terms: int, count: int) -> list[str]:
    """On a log in which each rule has about five answers, and a few terms are in many rules."""
    rng, names = generator(0, "rebuild"), [f"term {number}" for number in range(terms)]
    design = Design("pooled", 0.03, 0.3, terms=tuple(names))
    popularity = np.arange(1, terms + 1) ** -0.7
    drawn = rng.choice(names, (count // 5, 3), p=popularity / popularity.sum()).tolist()
    rules = [Rule.of(rest[: 1 + n % 2], [last]) for n, (*rest, last) in enumerate(drawn)]
    picks = rng.integers((0, 3, 0), (len(rules), 8, 6), (count, 3)).tolist()
    log = [
        RuleAnswer(
            n // USUAL_SITTING.length,
            rules[at],
            design.frequencies[f],
            design.confidences[c],
            n % 5 == 0,
        )
        for n, (at, f, c) in enumerate(picks)
    ]

    def rebuild() -> object:
        engine = fold(miner(design), log)
        return list(engine.offers()), engine.findings()

    return _timed(f"Rebuild of `pooled`: {terms:,} terms, {count:,} answers", rebuild)


def timings(lab: Lab) -> str:
    rows = [_grades(), *(_rebuild(*study) for study in STUDIES)]
    cases = [Case(name, marks=()) for name in REAL]
    for case in (*cases, Case("retail", "crowdminer", paper=True, sitting=ONE_QUESTION, marks=())):
        task = f"{BUDGET:,} questions of `{case.strategy}` on {case.name}"
        rows.append(_row(task, [run.seconds for run in lab.runs(case, REPEATS)]))
    return section(
        "Time and memory",
        f"CPU seconds on one core, means of {REPEATS}. A run includes its simulated answers, and "
        "not the reading of the file. A rebuild goes from the log to offers and findings, without "
        "the database. Memory is the peak of the whole process up to that row.",
        table(["Task", "Seconds", "MB"], rows),
    )
