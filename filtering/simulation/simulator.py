"""`simulate filtering`: replay recorded votes under a strategy, and score what it keeps."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import combinations
from math import comb
from pathlib import Path
from statistics import mean
from typing import Any

from crowdsite.engine.scores import Score
from crowdsite.engine.seeds import generator
from crowdsite.files.errors import BadInput
from crowdsite.simulator import Outcome, Progress, add_count, whole_number
from filtering.engine import strategies
from filtering.engine.design import MAX_CRITERIA, Design, Sureness
from filtering.engine.simulation.replay import Condition, Recording
from filtering.engine.simulation.runs import (
    CLAIRVOYANT,
    Summary,
    finishing_curve,
    run_recorded,
    some_known,
)
from filtering.engine.text.corpus import Corpus
from filtering.engine.text.prior import Question
from filtering.engine.text.reading import FIND_PERCENT, LOWEST_PERCENT, Reading
from filtering.engine.text.stop import EVERY_ITEM
from filtering.engine.text.terms import terms_of
from filtering.simulation.recorded import quoted, read_recording

HELP = "Replay recorded votes, to see how many a strategy needs and which items it keeps."
STRATEGIES: Sequence[str] = (*strategies.STRATEGIES, CLAIRVOYANT)
DEFAULT_STRATEGY = strategies.DEFAULT_STRATEGY

NEGATION = "not:"
MAX_RUNS = 200_000
"""Over all combinations. Every run's result is held in memory."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="holds votes.csv, truth.csv and perhaps items.csv"
    )
    parser.add_argument(
        "--criterion",
        action="append",
        metavar="TEXT",
        help="one that items must meet, or not:TEXT for one they must not; repeat it; default: all",
    )
    parser.add_argument(
        "--combinations",
        type=whole_number(1, MAX_CRITERIA),
        metavar="K",
        help="run every set of K of the criteria",
    )
    parser.add_argument(
        "--sureness",
        choices=[each.value for each in Sureness],
        help="how sure bayes must be to decide an item; default: standard",
    )
    parser.add_argument(
        "--rejection-is-worse",
        action="store_true",
        help="tell bayes that a wrong rejection is worse than a wrong keep",
    )
    telling = "tell the strategy the truth about N random items, and score only the others"
    add_count(parser, "--known", 0, 10**6, 0, telling)
    add_count(parser, "--budget", 1, 10**9, None, "stop after N votes")
    parser.add_argument("--no-text", action="store_true", help="leave items.csv unread")
    finding = "with items.csv, stop when N%% are found; 100 reads every item; default: %(default)s"
    add_count(parser, "--find-percent", LOWEST_PERCENT, EVERY_ITEM, FIND_PERCENT, finding)


def run(options: Namespace, progress: Progress) -> Outcome:
    if options.strategy != "bayes" and (options.sureness or options.rejection_is_worse):
        raise BadInput(
            f"--sureness and --rejection-is-worse apply to bayes, not to {options.strategy}."
        )
    recording = read_recording(
        options.folder, with_texts=options.strategy == "bayes" and not options.no_text
    )
    if options.known >= len(recording.items):
        raise BadInput(f"--known must leave some of the {len(recording.items):,} items to score.")
    queries = _queries(recording, options)
    seeds = generator(options.seed, "runs")
    results: list[tuple[Sequence[str], Summary]] = []
    corpus = Corpus(map(terms_of, recording.texts)) if recording.texts else None
    for conditions in queries:
        query = recording.query(conditions)
        questions = [Question(terms_of(recording.criteria[c]), wanted) for c, wanted in conditions]
        for _ in range(options.runs):
            seed = int(seeds.integers(2**62))
            design = Design(
                options.strategy,
                len(query.items),
                len(query.criteria),
                seed=seed,
                sureness=Sureness(options.sureness or Sureness.STANDARD),
                rejection_is_worse=options.rejection_is_worse,
                known=some_known(query, options.known, seed),
                reading=Reading(corpus, questions, options.find_percent) if corpus else None,
            )
            done = run_recorded(
                design, query, concurrency=options.concurrency, budget=options.budget
            )
            results.append((query.criteria, done.summary()))
            progress(len(results), len(queries) * options.runs)
    return _outcome(options, recording, results)


def _queries(recording: Recording, options: Namespace) -> list[tuple[Condition, ...]]:
    texts = options.criterion or recording.criteria
    conditions = [_condition(text, recording.criteria) for text in texts]
    for criterion, times in Counter(each.criterion for each in conditions).items():
        if times > 1:
            raise BadInput(f"--criterion names {quoted(recording.criteria[criterion])} twice.")
    size = options.combinations or len(conditions)
    if size > len(conditions):
        raise BadInput(f"--combinations {size} needs more criteria than these {len(conditions)}.")
    if size > MAX_CRITERIA:
        raise BadInput(f"A study has at most {MAX_CRITERIA} criteria. Pick some with --criterion.")
    if (total := comb(len(conditions), size) * options.runs) > MAX_RUNS:
        raise BadInput(
            f"--combinations and --runs come to {total:,} runs, and the limit is {MAX_RUNS:,}."
        )
    return list(combinations(conditions, size))


def _condition(text: str, criteria: Sequence[str]) -> Condition:
    if text in criteria:
        return Condition(criteria.index(text))
    name = text.removeprefix(NEGATION).strip()
    if name not in criteria:
        nearest = get_close_matches(name, criteria, n=10, cutoff=0)
        listed = "".join(f"\n  {quoted(each)}" for each in nearest)
        raise BadInput(f"--criterion {quoted(name)} is not in truth.csv. The nearest are:{listed}")
    return Condition(criteria.index(name), wanted=not text.startswith(NEGATION))


def _outcome(
    options: Namespace, recording: Recording, results: Sequence[tuple[Sequence[str], Summary]]
) -> Outcome:
    runs = [summary for _, summary in results]
    score = sum((each.score for each in runs), Score())
    votes, items = mean(each.votes for each in runs), len(recording.items)
    review = mean(each.in_review for each in runs) / items
    curve = finishing_curve(runs)
    shares = (review, score.precision, score.recall, score.f)
    note = (
        "The recorded votes are replayed in a random order. Scores are for kept items, pooled "
        "over runs; an item in review counts by its lean."
    )
    if set_aside := mean(len(each.set_aside) for each in runs):
        note += f" A run ended with {set_aside:,.0f} items set aside, unread, on average."
    if not score.hits + score.misses:
        note += " No item truly passes this query, so it shows cost but not accuracy."
    return Outcome(
        data={
            "strategy": options.strategy,
            "items": items,
            "votes": votes,
            "votes_per_item": votes / items,
            **_scores(score),
            "curve": curve,
            "runs": [
                {
                    "criteria": list(criteria),
                    "votes": each.votes,
                    "kept": [recording.items[item] for item in each.kept],
                    "in_review": each.in_review,
                    "set_aside": [recording.items[item] for item in each.set_aside],
                    **_scores(each.score),
                }
                for criteria, each in results
            ],
        },
        title=f"{options.strategy} on {options.folder.resolve().name} ({items:,} items)",
        note=note,
        columns=("Runs", "Votes", "Per item", "In review", "Precision", "Recall", "F1"),
        rows=[
            (
                f"{len(runs):,}",
                f"{votes:,.1f}",
                f"{votes / items:.2f}",
                *("–" if each is None else f"{each:.3f}" for each in shares),
            )
        ],
        x_label="Votes",
        y_label="Share of items processed",
        curves={options.strategy: curve},
    )


def _scores(score: Score) -> dict[str, Any]:
    return {"precision": score.precision, "recall": score.recall, "f1": score.f}
