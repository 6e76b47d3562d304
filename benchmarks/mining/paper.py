"""The paper's three strategies: as baselines, and in its own four experiments."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

from benchmarks.markdown import section, table
from benchmarks.mining.runs import BUDGET, REAL, Case, Lab, Run
from benchmarks.mining.showing import mean, plot
from crowdsite.engine.seeds import generator
from crowdsite.engine.sitting import ONE_QUESTION
from mining.engine.rules import Rule

STRATEGIES = ("crowdminer", "greedy", "random")
BASELINE_SEEDS = 8
RETAIL_SEEDS = 10
EXPERIMENT_SEEDS = 4
GIVEN_RULES = 400
MARKS = (100, 250, 500, 750, 1000, 1500)
COINS = {
    "open 0": ("open_share", 0),
    "open 0.2": ("open_share", 0.2),
    "open 0.5": ("open_share", 0.5),
    "open 1": ("open_share", 1),
    "open 200 / (200 + t)": ("open_decay", 200),
}


def baselines(lab: Lab) -> str:
    cases = {each: Case("", each, sitting=ONE_QUESTION, marks=()) for each in STRATEGIES}
    rows = [
        [
            f"`{strategy}`",
            *(
                mean(run.f() for run in lab.runs(case._replace(name=name), BASELINE_SEEDS))
                for name in REAL
            ),
        ]
        for strategy, case in cases.items()
    ]
    return section(
        "The paper's strategies",
        f"F at {BUDGET:,} questions, with a new person for each. Means of {BASELINE_SEEDS} seeds.",
        table(["", *REAL], rows),
    )


def _sample_of_rules(lab: Lab, case: Case) -> tuple[Rule, ...]:
    """Drawn from the rules that are among somebody's strongest."""
    population, design = lab.population(case.name), lab.design(case)
    held = (population.top_rules(person, design) for person in range(len(population)))
    rules = sorted(set(chain.from_iterable(held)))
    chosen = generator(0, "given rules").permutation(len(rules))[:GIVEN_RULES]
    return tuple(rules[place] for place in chosen)


def experiments(lab: Lab, out: Path) -> str:
    retail, films = (
        Case(name, paper=True, sitting=ONE_QUESTION, marks=MARKS)
        for name in ("retail", "movielens-genres")
    )
    given = ("rules", _sample_of_rules(lab, films))
    known = films._replace(settings=(("terms", tuple(lab.population(films.name).terms)),))
    closed = films._replace(settings=(given, ("open_share", 0), ("closed_world", True)))

    def compared(case: Case, seeds: int = EXPERIMENT_SEEDS) -> dict[str, Sequence[Run]]:
        return {each: lab.runs(case._replace(strategy=each), seeds) for each in STRATEGIES}

    coins = {
        label: lab.runs(
            films._replace(strategy="crowdminer", settings=(given, coin)),
            EXPERIMENT_SEEDS,
        )
        for label, coin in COINS.items()
    }
    panels: dict[str, Mapping[str, Sequence[Run]]] = {
        "1. Zero knowledge, retail": compared(retail, RETAIL_SEEDS),
        "2. Known items": compared(known),
        "3. Given rules": compared(closed),
        "4. Open share": coins,
    }
    rows = [
        [
            title,
            label,
            mean(run.f() for run in runs),
            mean((run.scores[BUDGET].errors for run in runs), ".1f"),
            mean(run.scores[BUDGET].precision or 0 for run in runs),
            mean(run.scores[BUDGET].recall or 0 for run in runs),
        ]
        for title, curves in panels.items()
        for label, runs in curves.items()
    ]
    first, rest = lab.design(retail), lab.design(films)
    return section(
        "The paper's four experiments",
        "Here respondents follow section 6.1 of the paper: each question goes to a random person, "
        "who gives exact values, or zeros for a rule that they do not know. Experiment 1 is on the "
        f"paper's own retail data (support {first.support}, confidence {first.confidence}, "
        f"{len(lab.truth(retail))} true rules, {RETAIL_SEEDS} seeds). The others are on "
        f"movielens-genres ({rest.support}, {rest.confidence}, {len(lab.truth(films))} true rules, "
        f"{EXPERIMENT_SEEDS} seeds). Experiments 3 and 4 start from {GIVEN_RULES} rules drawn from "
        "people's strongest. Experiment 3 asks nothing else, and is scored on the "
        f"{len(lab.truth(closed))} true ones among them. Experiment 4 runs `crowdminer`.",
        table(["Experiment", "Strategy", "F", "Errors", "Precision", "Recall"], rows),
        plot(panels, out / "mining-paper.svg", "F against questions in the four experiments"),
    )
