"""The filtering paper's own experiment, and its measure of ambiguity."""

from pathlib import Path

import numpy as np

from benchmarks.filtering.trials import Sets
from benchmarks.markdown import section, table
from crowdsite import figures
from filtering.engine.board import ambiguity
from filtering.engine.design import Design
from filtering.engine.simulation.replay import Condition
from filtering.engine.simulation.runs import finishing_curve, run_recorded
from filtering.engine.votes import Pair

QUERY = (
    "Does this restaurant serve Chinese food?",
    "Is this restaurant open until midnight?",
    "Does this restaurant have its own website?",
)
RUNS = {"random": 1000, "lottery": 1000, "clairvoyant": 100, "bayes": 100}


def query(sets: Sets, out: Path) -> str:
    recording = sets.recordings["restaurants"]
    asked = recording.query([Condition(recording.criteria.index(text)) for text in QUERY])
    rows, curves = [], {}
    for strategy, count in RUNS.items():
        designs = (Design(strategy, len(asked.items), len(QUERY), seed) for seed in range(count))
        runs = [run_recorded(design, asked).summary() for design in designs]
        votes = np.array([run.votes for run in runs])
        error = 1.96 * votes.std(ddof=1) / np.sqrt(count)
        rows.append((f"`{strategy}`", f"{count:,}", f"{votes.mean():.1f} ± {error:.1f}"))
        curves[strategy] = finishing_curve(runs)
    picture = figures.lines(curves, "Votes", "Share of items processed")
    (out / "filtering-paper.svg").write_bytes(figures.render(picture, "svg"))
    return section(
        "The paper's query",
        "Chinese food, open until midnight and its own website, on 20 restaurants. The paper "
        "reports that its lottery saves 130 votes over `random`. No restaurant passes this query, "
        "so it shows cost but not accuracy.",
        table(("Strategy", "Runs", "Votes"), rows),
        "![Share of items processed against votes, by strategy](figures/filtering-paper.svg)",
    )


def ambiguities(sets: Sets) -> str:
    recording = sets.recordings["restaurants"]
    items = range(len(recording.items))
    rows = []
    for criterion, text in enumerate(recording.criteria):
        pairs = [Pair(item, criterion) for item in items]
        sides = [np.sign([ballot.value for ballot in recording.ballots[pair]]) for pair in pairs]
        yes, no = (np.array([(each == side).sum() for each in sides]) for side in (1, -1))
        failing = np.mean([not recording.truth[pair] for pair in pairs])
        label = f"**{text}**" if text in QUERY else text
        rows.append((label, f"{failing:.0%}", f"{ambiguity(yes, no):.2f}"))
    return section(
        "Ambiguity",
        "The paper's measure: the mean entropy of an item's yes and no votes, over all the "
        "recorded votes on restaurants. The paper's query is in bold.",
        table(("Criterion", "Items that fail", "Bits"), sorted(rows, key=lambda row: row[-1])),
    )
