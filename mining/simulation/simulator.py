"""`simulate mining`: mine a crowd made from a transactions file, and score it against the truth."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from itertools import count
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from crowdsite.engine.scores import Score
from crowdsite.engine.sitting import USUAL_SITTING, Sitting
from crowdsite.files.errors import BadInput
from crowdsite.simulator import Outcome, Progress, add_count, share, whole_number
from mining.engine.design import Design
from mining.engine.simulation.census import TooManyRules
from mining.engine.simulation.crowds import DropdownCrowd, PaperCrowd
from mining.engine.simulation.memory import FAULTS, USUAL_FAULTS
from mining.engine.simulation.trials import Trial, run_trial
from mining.engine.strategies import DEFAULT_STRATEGY, STRATEGIES
from mining.simulation.transactions import read_population

__all__ = ["DEFAULT_STRATEGY", "HELP", "STRATEGIES", "add_arguments", "run"]

HELP = "Mine a simulated crowd made from a transactions file."
MARKS = (0.05, 0.125, 0.25, 0.375, 0.5, 0.75)
"""The shares of the budget at which a run is scored on its way."""
MEASURES = ("f", "precision", "recall", "errors")
INATTENTIVE = ("careless", "middling", "constant")
MAX_COUNT = 1_000_000


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="CSV with the columns person, transaction, item")
    add("--support", type=_threshold, required=True, metavar="S", help="least mean support")
    add("--confidence", type=_threshold, required=True, metavar="C", help="least mean confidence")
    sharing = "how many people share the transactions, where the file names none"
    add_count(parser, "--persons", 1, MAX_COUNT, None, sharing)
    add(
        "--respondents",
        choices=("dropdown", "paper"),
        default="dropdown",
        help="rough answers on the site's scales (default), or the paper's exact ones",
    )
    add_count(parser, "--budget", 1, MAX_COUNT, 2000, "questions in a run (default: %(default)s)")
    visit = (
        f"questions a person answers in one visit (default: {USUAL_SITTING.length}, or 1 for paper)"
    )
    add_count(parser, "--sitting", 1, MAX_COUNT, None, visit)
    add(
        "--faults",
        type=_faults,
        default=(),
        metavar="NAMES",
        help=f"faults of memory, between commas: {', '.join(FAULTS)}; usual is the first four",
    )
    add("--careless", type=share, default=0.0, metavar="SHARE", help="who pick at random")
    add("--middling", type=share, default=0.0, metavar="SHARE", help="who pick middle options")
    add("--constant", type=share, default=0.0, metavar="SHARE", help="who always pick one option")
    add_count(parser, "--max-size", 2, 4, 3, "most items in a rule (default: %(default)s)")
    add("--known-items", action="store_true", help="start with the file's items as known terms")
    add("--no-screen", action="store_true", help="keep the answers of people who seem careless")
    coin = parser.add_mutually_exclusive_group().add_argument
    coin("--open-share", type=share, metavar="SHARE", help="a fixed chance of an open question")
    coin(
        "--open-decay",
        type=whole_number(1, MAX_COUNT),
        metavar="C",
        help="ask an open question with the chance C / (C + answers so far)",
    )


def _threshold(text: str) -> float:
    if not (value := share(text)):
        raise ArgumentTypeError("a threshold must be above 0, or every rule would reach it")
    return value


def _faults(text: str) -> tuple[str, ...]:
    known = {"usual": USUAL_FAULTS, "all": FAULTS} | {name: (name,) for name in FAULTS}
    names = text.replace(",", " ").split()
    if unknown := [name for name in names if name not in known]:
        raise ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(known)}")
    return tuple(dict.fromkeys(fault for name in names for fault in known[name]))


def run(options: Namespace, progress: Progress) -> Outcome:
    _check(options)
    paper = options.respondents == "paper"
    population = read_population(options.file, options.persons)
    design = Design(
        options.strategy,
        options.support,
        options.confidence,
        options.max_size,
        terms=tuple(population.terms) if options.known_items else (),
        open_share=options.open_share,
        open_decay=options.open_decay,
        # Carelessness shows in picks from dropdowns, which the paper's respondents do not make.
        filters_careless=not (options.no_screen or paper),
    )
    shares = {name: getattr(options, name) for name in INATTENTIVE}
    runs, done, truth = [], count(1), None
    for seed in range(options.seed, options.seed + options.runs):
        crowd = (
            PaperCrowd(population, design, seed)
            if paper
            else DropdownCrowd(population, design, seed, faults=options.faults, **shares)
        )
        try:
            if truth is None or options.faults or any(shares.values()):
                truth = crowd.census.true_rules(design)
        except TooManyRules as error:
            raise BadInput(f"--support {options.support:g} is too low: {error}.") from error
        trial = run_trial(
            replace(design, seed=seed),
            crowd,
            truth,
            budget=options.budget,
            sitting=Sitting(options.sitting or (1 if paper else USUAL_SITTING.length)),
            concurrency=options.concurrency,
            marks={round(mark * options.budget) for mark in MARKS},
            on_answer=lambda: progress(next(done), options.runs * options.budget),
        )
        runs.append({**_run_data(trial), "true_rules": len(truth)})
    return _outcome(options, runs, len(population))


def _check(options: Namespace) -> None:
    inattentive = sum(getattr(options, name) for name in INATTENTIVE)
    if inattentive > 1:
        raise BadInput("--careless, --middling and --constant add up to more than everyone.")
    if options.respondents == "paper" and (inattentive or options.faults):
        raise BadInput("Careless people and faults of memory need --respondents dropdown.")
    if options.open_share == 0 and not options.known_items:
        raise BadInput("With --open-share 0 no item would ever be found. Add --known-items.")


def _run_data(trial: Trial) -> dict[str, Any]:
    return {
        "questions": len(trial.answers),
        "rules": [
            {
                "if": list(estimate.rule.condition),
                "then": list(estimate.rule.outcome),
                "probability": estimate.probability,
                "state": trial.findings.state(estimate).value,
                "answers": estimate.answers,
                "mentions": estimate.mentions,
                "support": estimate.support._asdict(),
                "confidence": estimate.confidence and estimate.confidence._asdict(),
            }
            for estimate in trial.findings.estimates
            if estimate.probability > 0.5
        ],
        "people": len({answer.person for answer in trial.answers}),
        "left_out": len(trial.findings.careless),
        **_measures(trial.score),
        "curve": [{"questions": at, **_measures(score)} for at, score in trial.scores.items()],
    }


def _measures(score: Score) -> dict[str, float | None]:
    return {measure: getattr(score, measure) for measure in MEASURES}


def _outcome(options: Namespace, runs: list[dict[str, Any]], people: int) -> Outcome:
    true = round(fmean(run["true_rules"] for run in runs))
    faults = f" with faults of memory ({', '.join(options.faults)})" if options.faults else ""
    # Runs that ran out of questions end at different counts, so only common marks are averaged.
    curves = [{point["questions"]: point for point in run["curve"][:-1]} for run in runs]
    steps = [[curve[at] for curve in curves] for at in curves[0] if all(at in c for c in curves)]
    steps.append(runs)
    asked = [(fmean(point["questions"] for point in step), step) for step in steps]
    series = {
        label: [(at, fmean(values)) for at, step in asked if (values := _known(step, measure))]
        for label, measure in (("F", "f"), ("Precision", "precision"), ("Recall", "recall"))
    }
    spread = f"Means of {len(runs)} runs, with standard errors." if len(runs) > 1 else "One run."
    return Outcome(
        data={"strategy": options.strategy, "persons": people, "true_rules": true, "runs": runs},
        title=f"{options.strategy} on {options.file}",
        note=f"Simulated {options.respondents} respondents{faults}. People: {people:,}. "
        f"True rules: {true:,}. {spread}",
        columns=("Questions", "F", "Precision", "Recall", "Errors"),
        rows=[
            [f"{at:,.0f}", *(_mean(step, measure) for measure in MEASURES)] for at, step in asked
        ],
        x_label="Questions",
        y_label="Score against the true rules",
        curves=series,
    )


def _known(points: list[dict[str, Any]], measure: str) -> list[float]:
    return [point[measure] for point in points if point[measure] is not None]


def _mean(points: list[dict[str, Any]], measure: str) -> str:
    values, digits = _known(points, measure), 1 if measure == "errors" else 3
    if not values:
        return "–"
    error = f" ± {stdev(values) / len(values) ** 0.5:.{digits}f}" if len(values) > 1 else ""
    return f"{fmean(values):.{digits}f}{error}"
