"""The filtering benchmark: recorded votes replayed, and planted crowds."""

from pathlib import Path

from benchmarks.filtering import checks, paper, savings, speed, text
from benchmarks.filtering.trials import Sets

INTRODUCTION = """\
Votes on the five recorded sets are real, and are replayed in a random order. Where the source names
its voters, a pair's votes are drawn without replacement, and the pair closes when they run out.
Otherwise they are drawn with replacement, each from a new person. Restaurants and hotels are run on
every triple of their criteria. Votes on planted crowds are simulated.

A cell such as 7.50 / 0.780 gives votes per item and F1. F1 is for kept items, pooled over runs, and
an item in review counts by its lean. A ± is half of a 95% bootstrap interval over runs, paired by
seed. It covers the luck of the replay and the choice of triples, but not that of items or voters.
The constants of `bayes` and of the forecast are the same everywhere, and were chosen with these
sets in view."""


def run(data: Path, out: Path) -> str:
    """Read the sets in `data`/filtering, write the figures into `out`, and return Markdown."""
    # First, since it reads the peak memory of the whole process.
    timings = speed.rebuilds()
    sets = Sets(data / "filtering")
    sections = (
        savings.recorded(sets),
        savings.baselines(sets),
        savings.harder(sets),
        savings.choices(sets, out),
        savings.live_crowd(sets),
        paper.query(sets, out),
        paper.ambiguities(sets),
        checks.known_answers(sets),
        checks.forecasts(sets),
        checks.audits(sets),
        timings,
        text.run(data),
    )
    return "\n\n".join((INTRODUCTION, *sections)) + "\n"
