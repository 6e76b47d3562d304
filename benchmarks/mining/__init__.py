"""The mining benchmark: simulated respondents, made from real and from generated transactions."""

from pathlib import Path

from benchmarks.mining import checks, groups, paper, savings, speed, waves
from benchmarks.mining.runs import Lab

INTRODUCTION = """\
All mining respondents are simulated. Each is one person's transactions, which are real in
student-days, movielens-genres and retail, and generated in the other sets. Unless a section says
otherwise, a study starts from nothing, mines rules of up to 3 items, and asks 2,000 questions, open
ones included. People come one after another for 20 questions each, remember roughly, and answer on
the site's dropdowns. A rule counts as found at a probability above 0.5, and F is against all the
rules that are true by the census of the careful people.

A ± is half of a 95% t interval over seeds, and differences are paired by seed. The constants of
`pooled` are the same everywhere. They, and the forecast's, were chosen with these sets in view."""


def run(data: Path, out: Path) -> str:
    """Read the sets in `data`/mining, write the figures into `out`, and return Markdown."""
    lab = Lab(data / "mining")
    # First, since it reads the peak memory of the whole process.
    timings = speed.timings(lab)
    sections = (
        savings.questions(lab, out),
        savings.calibration(lab),
        savings.larger_studies(lab),
        paper.baselines(lab),
        paper.experiments(lab, out),
        checks.forecasts(lab),
        checks.rehearsals(lab),
        checks.confirmations(lab),
        groups.power(lab),
        waves.coverage(),
        timings,
    )
    return "\n\n".join((INTRODUCTION, *sections)) + "\n"
