"""Comparisons of speed. Contestants take turns in rounds, since a machine's speed drifts."""

import re
import signal
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from benchmarks.load import measures, otree, world
from benchmarks.load.crowd import HIDDEN, Client
from benchmarks.load.measures import CLIENTS, Rate, Row, Study
from benchmarks.load.processes import Services
from benchmarks.load.sites import Site

T = TypeVar("T")

ROUNDS = 3
STATIC = re.compile(r'(?:src|href)="(/static/[^"]+)"')
Name: TypeAlias = tuple[str, str]
"""A site and a study."""
PAGES, LIVE_PAGE = ("oTree, pages", "one field"), ("oTree, live page", "one field")


class Costs(NamedTuple):
    """An answer's queries, and then seconds."""

    queries: int
    answer: float
    recompute: float
    rebuild: float


def beside_otree(programs: Path, studies: Sequence[Study], seconds: float) -> Iterator[Row]:
    rates = _in_rounds(
        {
            PAGES: partial(_otree, programs, seconds, live=False),
            **{(s.site.mode, s.slug): partial(measures.flat_out, s, seconds) for s in studies},
            LIVE_PAGE: partial(_otree, programs, seconds, live=True),
        }
    )
    for name, own in rates.items():
        ratios = {
            "× pages": _ratio(own, rates[PAGES]),
            "× live page": _ratio(own, rates[LIVE_PAGE]),
        }
        yield {**_row(name, own), **({} if name in (PAGES, LIVE_PAGE) else ratios)}


def without_redis(running: Services, studies: Sequence[Study], seconds: float) -> Iterator[Row]:
    def run(study: Study, fault: signal.Signals | None) -> Rate:
        if fault:
            running.redis.send(fault)
        rate = measures.flat_out(study, seconds)
        if fault:
            running.redis.kill()
            running.redis.start().wait_until()
            study.site.wait_for_workers()
        return rate

    faults = {"Redis up": None, "Redis frozen": signal.SIGSTOP, "Redis stopped": signal.SIGKILL}
    rates = _in_rounds(
        {(state, s.slug): partial(run, s, f) for s in studies for state, f in faults.items()}
    )
    for name, own in rates.items():
        yield {**_row(name, own), "× Redis up": _ratio(own, rates["Redis up", name[1]])}


def by_size(sizes: Mapping[int, Study]) -> Iterator[Row]:
    """One kind of study, by its multiple of the usual size, on sites that are not running."""

    def probe(study: Study) -> Costs:
        return Costs(*study.site.call("benchmarks.load.studies.probe", study.slug))

    found = _in_rounds({(f"{n}×", s.slug): partial(probe, s) for n, s in sizes.items()})
    first = next(iter(found.values()))
    for (size, slug), own in found.items():
        usual = Costs(*np.median(own, axis=0))
        ratios = [a.answer / b.answer for a, b in zip(own, first, strict=True)]
        yield {
            "Size": size,
            "Study": slug,
            "Queries": f"{usual.queries:.0f}",
            "An answer": f"{1000 * usual.answer:.1f} ms",
            "× first size": _spread(ratios, ".2f"),
            "A recompute": f"{usual.recompute:.2f} s",
            "A rebuild": f"{usual.rebuild:.1f} s",
        }


def starting() -> Row:
    """The time from running `serve` to its first reply, and what a participant loads first."""
    first, later = [], []
    for _ in range(ROUNDS):
        with Site() as site:
            first.append(_start(site))
            site.stop()
            link = site.add_study(world.design("filtering", 0.01))
            later.append(_start(site))
            with Client(site.port) as client:
                page = client.request(link).text
                welcome, question = page, client.request(link, dict(HIDDEN.findall(page))).text
                files = sum(_sent_bytes(client, path) for path in set(STATIC.findall(page)))
    return {
        "First start, s": _spread(first, ".2f"),
        "Later start, s": _spread(later, ".2f"),
        "Welcome page": f"{(files + len(welcome.encode())) / 1000:.1f} KB",
        "First question, with nothing cached": f"{(files + len(question.encode())) / 1000:.1f} KB",
    }


def _start(site: Site) -> float:
    began = time.monotonic()
    site.start()
    return time.monotonic() - began


def _sent_bytes(client: Client, path: str) -> int:
    client.connection.request("GET", path, headers={"Accept-Encoding": "gzip"})
    return len(client.connection.getresponse().read())


def _otree(programs: Path, seconds: float, *, live: bool) -> Rate:
    with (
        tempfile.TemporaryDirectory() as project,
        otree.server(programs, Path(project)) as server,
        otree.answering(server.wait_until().port, CLIENTS, live=live) as times,
    ):
        return measures.rate(times, [server], seconds)


def _in_rounds(runs: Mapping[Name, Callable[[], T]]) -> dict[Name, list[T]]:
    rates = defaultdict(list)
    for _ in range(ROUNDS):
        for name, run in runs.items():
            rates[name].append(rate := run())
            print(*name, rate, file=sys.stderr, flush=True)
    return rates


def _row(name: Name, rates: Sequence[Rate]) -> Row:
    return {
        "Site": name[0],
        "Study": name[1],
        "Answers/s": _spread([each.per_second for each in rates], ".0f"),
        "CPU an answer": f"{1000 * np.median([each.cpu for each in rates]):.1f} ms",
        "Longest lag": f"{max(each.lag for each in rates):.1f} s",
        "Errors": str(sum(each.errors for each in rates)),
    }


def _ratio(own: Sequence[Rate], peer: Sequence[Rate]) -> str:
    return _spread([a.per_second / b.per_second for a, b in zip(own, peer, strict=True)], ".2f")


def _spread(values: Sequence[float], form: str) -> str:
    return f"{np.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"
