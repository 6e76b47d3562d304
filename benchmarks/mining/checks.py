"""Whether forecasts, rehearsals and confirmations say what is so."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from statistics import fmean, median
from time import process_time

from benchmarks.markdown import section, table
from benchmarks.mining.runs import BUDGET, REAL, SEEDS, Case, Lab, Run
from benchmarks.mining.showing import mean, share
from crowdsite.engine.seeds import generator
from mining.engine.confirmation import PriorEstimate, Result, Verdict, confirm, suggest
from mining.engine.findings import Estimate
from mining.engine.forecast import DECAY, MAX_TARGET, STEP, TARGET, Forecast, forecast
from mining.engine.rules import Rule
from mining.engine.simulation.crowds import DropdownCrowd
from mining.engine.simulation.rehearsal import LIMITS, Assumptions, rehearse

QUARTER = BUDGET // 4
FROZEN = 10
"""Rules in each confirmation."""
FEW_PEOPLE = 15
MANY_PEOPLE = 150


def _forecast(run: Run, answers: int, target: float = TARGET) -> Forecast:
    found = forecast("pooled", run.probabilities[answers], answers, target)
    assert found is not None
    return found


def forecasts(lab: Lab) -> str:
    return section(
        "Forecasts",
        f"From the {SEEDS} runs on each set. Errors are misclassified rules. The expected number "
        "sums min(P, 1 − P) over the rules above 0.05, and its range is from half to twice that. "
        "For `crowdminer` the same sum runs high, so the site forecasts only for `pooled`.",
        table(
            [
                "Set",
                "Strategy",
                "Answers",
                "Expected errors",
                "True errors",
                "Errors within range",
                "F within range",
            ],
            (row for name in REAL for row in _errors(lab, name)),
        ),
        f"The next table checks the forecast made at {QUARTER} answers. For the answers needed, "
        f"the target is the F that the run really had at {BUDGET:,} (at most {MAX_TARGET}), so "
        f"about {BUDGET - QUARTER:,} is right. The range is from a third of the total to three "
        "times it, and only the range is fit to show.",
        table(
            [
                "Set",
                f"Errors removed by the next {STEP}: forecast",
                "True",
                f"By the next {BUDGET - QUARTER:,}: forecast",
                "True",
                "Answers needed: median",
                "Total within 20%",
                "Within range",
            ],
            (_outlook(name, lab.runs(Case(name))) for name in REAL),
        ),
    )


def _errors(lab: Lab, name: str) -> Iterator[Sequence[object]]:
    for strategy, answers in (("pooled", QUARTER), ("pooled", BUDGET), ("crowdminer", BUDGET)):
        runs = lab.runs(Case(name, strategy))
        made = [(_forecast(run, answers), run.scores[answers]) for run in runs]
        errors = sum(f.errors.low <= s.errors <= f.errors.high for f, s in made)
        quality = sum(
            f.quality.low <= (s.f or 0) <= f.quality.high for f, s in made if f.quality is not None
        )
        yield [
            name,
            f"`{strategy}`",
            f"{answers:,}",
            mean((each.errors.value for each, _ in made), ".1f"),
            mean((score.errors for _, score in made), ".1f"),
            f"{errors} of {len(runs)}",
            f"{quality} of {len(runs)}",
        ]


def _outlook(name: str, runs: Sequence[Run]) -> Sequence[object]:
    made = [_forecast(run, QUARTER, min(run.f(), MAX_TARGET)) for run in runs]
    needed, right = [each.needed for each in made if each.needed], BUDGET - QUARTER
    soon, later = (
        mean((run.scores[QUARTER].errors - run.scores[mark].errors for run in runs), ".1f")
        for mark in (QUARTER + STEP, BUDGET)
    )
    return [
        name,
        mean((each.corrected for each in made), ".1f"),
        soon,
        mean((each.errors.value * (1 - (QUARTER / BUDGET) ** DECAY) for each in made), ".1f"),
        later,
        f"{median(each.value for each in needed):,.0f}",
        f"{sum(abs(each.value - right) <= 0.2 * BUDGET for each in needed)} of {len(runs)}",
        f"{sum(each.low <= right <= each.high for each in needed)} of {len(runs)}",
    ]


def rehearsals(lab: Lab) -> str:
    rows, repeats = [], 2
    for name in REAL:
        case = Case(name)
        terms = min(len(lab.population(name).terms), int(LIMITS["terms"][1]))
        assumptions = Assumptions(terms, len(lab.truth(case)), careless=0, faults=())
        began = process_time()
        found = rehearse(lab.design(case), assumptions, answers=BUDGET, runs=repeats)
        seconds = (process_time() - began) / repeats
        cells = [
            cell
            for point in found.adaptive
            if point.answers in (400, BUDGET)
            for cell in (
                f"{point.low:.2f} to {point.high:.2f}",
                f"{fmean(run.f(int(point.answers)) for run in lab.runs(case)):.2f}",
            )
        ]
        rows.append([name, terms, *cells, f"{found.fixed[-1].mean:.2f}", f"{seconds:.1f}"])
    return section(
        "Rehearsals",
        f"A rehearsal of {repeats} runs is told a set's thresholds and its numbers of terms and of "
        "true rules, and nothing else. Its F stands beside the F measured on the set. Retail's "
        "thousands of terms are entered as the limit, though only a few dozen of them are common.",
        table(
            [
                "Set",
                "Terms",
                "Rehearsed at 400",
                "Measured",
                f"Rehearsed at {BUDGET:,}",
                "Measured",
                "Fixed questionnaire",
                "Seconds a run",
            ],
            rows,
        ),
    )


def _confirm(lab: Lab, name: str, rules: Sequence[Rule], people: int, seed: int) -> list[Result]:
    population, design = lab.population(name), lab.design(Case(name))
    rng = generator(seed, "new people", people)
    # Drawn with replacement, since a set may have few people, and with fresh noise each time.
    crowds = cache(lambda nth: DropdownCrowd(population, design, 1000 * (seed + 1) + nth))
    drawn: Counter[int] = Counter()
    answers = []
    for number, person in enumerate(rng.integers(len(population), size=people).tolist()):
        drawn[person] += 1
        said = (crowds(drawn[person]).answer(person, rule) for rule in rules)
        answers += [replace(answer, person=number) for answer in said if answer]
    return confirm(design, rules, answers)


def _drawn(rules: Sequence[Estimate], seed: int) -> list[Estimate]:
    return [rules[at] for at in generator(seed, "frozen").permutation(len(rules))[:FROZEN]]


def _confirmations(lab: Lab, name: str) -> Iterator[Sequence[object]]:
    case = Case(name)
    runs, truth = lab.runs(case), lab.truth(case)
    sure = [_drawn(run.significant, seed) for seed, run in enumerate(runs)]
    likely = ([each for each in run.estimates if each.probability > 0.5] for run in runs)
    found = [_drawn(own, seed) for seed, own in enumerate(likely)]
    false = [[e for e in run.estimates if e.rule not in truth][:FROZEN] for run in runs]
    suggestions = [
        suggest(
            lab.design(case),
            [PriorEstimate(each.rule, each.support, each.confidence, each.reach) for each in own],
            run.answers,
        )
        for own, run in zip(sure, runs, strict=True)
    ]
    promised = f" (promised {fmean(each.settled for each in suggestions):.0%})"
    for label, lists, sizes, note in (
        ("Significant", sure, [each.people for each in suggestions], promised),
        ("Found", found, [FEW_PEOPLE] * len(runs), ""),
        ("Found", found, [MANY_PEOPLE] * len(runs), ""),
        ("False", false, [MANY_PEOPLE] * len(runs), ""),
    ):
        results = [
            _confirm(lab, name, [each.rule for each in own], people, seed)
            for seed, (own, people) in enumerate(zip(lists, sizes, strict=True))
        ]
        confirmed, refuted = (
            [each.rule for own in results for each in own if each.verdict is verdict]
            for verdict in (Verdict.CONFIRMED, Verdict.REFUTED)
        )
        yield [
            name,
            label,
            f"{median(sizes):.0f}",
            share([each.verdict is not Verdict.OPEN for each in own] for own in results) + note,
            f"{sum(rule not in truth for rule in confirmed)} of {len(confirmed)}",
            f"{sum(rule in truth for rule in refuted)} of {len(refuted)}",
        ]


def confirmations(lab: Lab) -> str:
    return section(
        "Confirmations",
        f"After each of the {SEEDS} runs, {FROZEN} rules are put to new people. Significant ones "
        "go to as many people as suggested. Found rules include doubtful ones. The hardest case is "
        "the false rules that the run believed most.",
        table(
            [
                "Set",
                "Rules",
                "People (median)",
                "Confirmed or refuted",
                "Confirmed but false",
                "Refuted but true",
            ],
            (row for name in REAL for row in _confirmations(lab, name)),
        ),
    )
