"""Screening that reads the items: python -m benchmarks.filtering.text DATA prints these tables."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.filtering import text_speed
from benchmarks.filtering.asreview_peer import Peer
from benchmarks.markdown import section, table
from crowdsite.analysis import fold
from crowdsite.engine.seeds import generator
from crowdsite.engine.simulation import Simulation
from filtering.analysis.fold import CODES, Entry, FilteringAnalysis
from filtering.analysis.text import forecast_of
from filtering.analysis.values import CriterionRow, Decisions, Settings, Summary
from filtering.engine.design import Design
from filtering.engine.findings import State
from filtering.engine.simulation.replay import ReplayedCrowd
from filtering.engine.simulation.runs import Run, run_recorded
from filtering.engine.strategies import chooser, filterer
from filtering.engine.text.reading import FIND_PERCENT, Reading
from filtering.engine.text.stop import EVERY_ITEM
from filtering.engine.text.terms import terms_of
from filtering.simulation.recorded import read_recording

REVIEWS = ("adhd", "triptans", "calcium", "nudging", "software")
SIMULATED = (*(f"review-{name}" for name in REVIEWS), "ohsumed-urology")
REAL = "amazon-reviews"
SEEDS, STOP_SEEDS, STOP_PERCENTS = range(3), range(10), (FIND_PERCENT, 80)


class Outcome(NamedTuple):
    votes: float
    recall: float
    f1: float


class TextSet:
    def __init__(self, folder: Path) -> None:
        self.recording = recording = read_recording(folder)
        self.size, self.reading = (
            len(recording.items),
            Reading.of(recording.texts, recording.criteria),
        )
        self.with_text = cache(self._with_text)

    def _with_text(self, seed: int, percent: int) -> Run:
        return self.run(seed, replace(self.reading, percent=percent))

    def usual(self, seed: int) -> Run:
        return self.with_text(seed, FIND_PERCENT)

    def run(self, seed: int, reading: Reading | None) -> Run:
        design = Design("bayes", self.size, len(self.recording.criteria), seed, reading=reading)
        return run_recorded(design, self.recording)

    def shuffled(self, seed: int) -> Run:
        order = generator(seed, "shuffled texts").permutation(self.size).tolist()
        texts = (self.recording.texts[item] for item in order)
        return self.run(seed, Reading.of(texts, self.recording.criteria))

    def outcome(self, runs: Iterable[Run]) -> Outcome:
        summaries = [run.summary() for run in runs]
        rows = [(s.votes / self.size, s.score.recall or 0, s.score.f or 0) for s in summaries]
        return Outcome._make(np.mean(rows, axis=0))


def run(data: Path) -> str:
    sets = {name: TextSet(data / "filtering" / name) for name in (*SIMULATED, REAL)}
    abstracts = [text for name in SIMULATED for text in sets[name].recording.texts]
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        speed = pool.submit(text_speed.measure, abstracts).result()
    return "\n\n".join((budgets(sets), *own_stop(sets), claims(sets), forecasts(sets), speed))


def budgets(sets: dict[str, TextSet]) -> str:
    rows = {}
    for name, each in sets.items():
        limits, peer = (each.size // 2, each.size), Peer(each.recording)
        ours = np.mean([[_f1_at(each.usual(s), n) for n in limits] for s in SEEDS], axis=0)
        by_protocol = [
            [peer.f1_at(limits, s, always_two=two) for s in SEEDS] for two in (True, False)
        ]
        theirs = np.mean(by_protocol, axis=1).max(axis=0)
        rows[name] = (theirs[0], ours[0], theirs[1], ours[1])
    columns = ("ASReview, half a vote", "Crowdsite", "ASReview, one vote", "Crowdsite")
    return section("F1 for the same votes an item", table(("Set", *columns), _with_mean(rows)))


def _f1_at(run: Run, votes: int) -> float:
    findings = fold(filterer(run.design), run.votes[:votes]).findings()
    return replace(run, findings=findings).summary().score.f or 0.0


def own_stop(sets: dict[str, TextSet]) -> Iterator[str]:
    plain = {name: each.outcome(each.run(s, None) for s in SEEDS) for name, each in sets.items()}
    columns = ("Votes an item without text", "Recall", "F1", "Share of the votes", "Recall", "F1")
    for title, runs in (("At the study's own stop", "usual"), ("With shuffled texts", "shuffled")):
        rows = {}
        for name, each in sets.items():
            votes, recall, f1 = each.outcome(map(getattr(each, runs), SEEDS))
            rows[name] = (*plain[name], votes / plain[name].votes, recall, f1)
        yield section(title, table(("Set", *columns), _with_mean(rows)))


def claims(sets: dict[str, TextSet]) -> str:
    rows = []
    for name, each in sets.items():
        cells = []
        for percent in STOP_PERCENTS:
            runs = [each.with_text(seed, percent) for seed in STOP_SEEDS]
            unread, by_crowd, by_truth = np.transpose([_shares_found(each, run) for run in runs])
            held = (f"{(100 * x >= percent).sum()}, {x.min():.0%}" for x in (by_crowd, by_truth))
            cells += [f"{unread.mean():.0%}", *held]
        rows.append((name, *cells))
    columns = [
        c for p in STOP_PERCENTS for c in (f"At {p}%: unread", "By the crowd", "By the truth")
    ]
    return section(
        "Does the stop keep its word?",
        f"Of {len(STOP_SEEDS)} runs, those that had read the promised share of the finds, and the "
        "lowest share. For the crowd's finds, the same votes are carried on until all is read.",
        table(("Set", *columns), rows),
    )


def _shares_found(each: TextSet, run: Run) -> tuple[float, float, float]:
    unread = set(run.summary().set_aside)
    design = replace(run.design, reading=replace(each.reading, percent=EVERY_ITEM))
    engine, crowd = fold(filterer(design), run.votes), ReplayedCrowd(each.recording, design.seed)
    for vote in run.votes:
        crowd.answer(vote.person, vote.pair)
    list(Simulation(engine, chooser("bayes"), crowd, seed=design.seed))
    kept = {item for item, status in enumerate(engine.findings().items) if status.passes}
    by_crowd, by_truth = (
        1 - len(unread & finds) / len(finds) for finds in (kept, set(run.passing))
    )
    return len(unread) / each.size, by_crowd, by_truth


def forecasts(sets: dict[str, TextSet]) -> str:
    rows = []
    for share in (0.1, 0.25, 0.5):
        made = [f for each in sets.values() for f in _forecasts(each, share)]
        held = sum(low <= needed <= high for low, needed, high in made)
        width = np.median([high / low for low, _, high in made])
        rows.append((f"{share:.0%}", f"{held} of {len(made)}", f"{width:.1f}"))
    return section("Forecast with text", table(("Made at", "In range", "High over low"), rows))


def _forecasts(each: TextSet, share: float) -> Iterator[tuple[int, int, int]]:
    named = enumerate(each.recording.criteria, 1)
    criteria = [CriterionRow(number=n, text=text, wanted="yes") for n, text in named]
    decisions, terms = (
        Decisions(items=each.size, criteria=criteria),
        [*map(terms_of, each.recording.texts)],
    )
    for seed in STOP_SEEDS:
        run = each.usual(seed)
        settings = Settings(
            seed=seed,
            sureness=run.design.sureness,
            rejection_is_worse=False,
            strategy="bayes",
            use_text=True,
            find_percent=FIND_PERCENT,
        )
        early = run.votes[: round(share * len(run.votes))]
        log = (Entry(v.person, v.pair.item + 1, v.pair.criterion + 1, 1, v.value) for v in early)
        results = fold(FilteringAnalysis(settings, decisions, terms), log).results()
        kept, pending = (results.columns["state"] == CODES[s] for s in (State.KEPT, State.PENDING))
        if text := Summary(**results.summary).text:
            made = forecast_of(results.columns, text, kept, pending)
            yield made.low, len(run.votes) - len(early), made.high


def _with_mean(rows: Mapping[str, Sequence[float]]) -> list[Sequence[str]]:
    mean = np.mean([rows[name] for name in SIMULATED], axis=0)
    named = [*((name, rows[name]) for name in SIMULATED), ("**Mean**", mean), (REAL, rows[REAL])]
    return [(name, *(f"{x:.3f}" for x in figures)) for name, figures in named]


if __name__ == "__main__":
    print(run(Path(sys.argv[1])))
