"""Each feature's time and memory, through each interface that it has, with nobody answering."""

import csv
import os
import random
import re
import statistics
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from functools import partial
from html import unescape
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from benchmarks.load import measures, world
from benchmarks.load.crowd import Client
from benchmarks.load.measures import Row
from benchmarks.load.processes import peak_megabytes
from benchmarks.load.researcher import downloads, fetch, signed_in
from benchmarks.load.sites import Site
from crowdsite.bundle import Bundle
from crowdsite.replay import differences
from filtering.api import screen
from filtering.engine.votes import Pair
from mining.analysis.fold import TERM_COLUMNS
from mining.api import Survey, mine

KINDS = ("mining", "filtering", "review")
STUDIES = "benchmarks.load.studies"
SEARCHES = {
    "mining": ["?q=thing+12", "design/terms/?q=thing+12"],
    "filtering": ["?q=item+12", "design/items/?q=item+12"],
    "review": ["papers/?q=w12+w345", "design/items/?q=item+12"],
}
NO_PAGES = re.compile(r"export/.|try/|records/|format=|download|&|\.(pdf|png)")
"""Files are timed apart, figures as SVG, a test run is a participant's, and one filter will do."""
QUICK = 0.25
"""Seconds. Pages that never take this long share a row."""
SIMULATED = world.Size(1000, 500)
"""The items of a simulated screening, and the questions of a simulated or scripted survey."""


class Feature(NamedTuple):
    study: str
    name: str
    through: str


class Cost(NamedTuple):
    seconds: float
    megabytes: float


Costs: TypeAlias = Iterator[tuple[Feature, Cost]]


def on_site(site: Site) -> Costs:
    """Of a site that is not running yet, with a study of each kind under that name."""
    yield (
        Feature("review", "Text model, from unread words", "task"),
        _call(site, "read_texts", "review"),
    )
    site.start().wait_for_scores()
    for part in (pages, files):
        for kind in KINDS:
            yield from part(site, kind)
    yield from team(site)
    site.stop()
    for kind in KINDS:
        yield (
            Feature(kind, "`study export`", "command"),
            _command(site, "study", "export", kind, site.folder / f"{kind}.zip"),
        )
    yield Feature("all", "`backup`", "command"), _command(site, "backup", site.folder / "all.zip")
    with Site(site.services) as empty:
        yield (
            Feature("all", "`restore`", "command"),
            _command(empty, "restore", site.folder / "all.zip"),
        )


def pages(site: Site, kind: str) -> Costs:
    """The first load of one of each sort of page and figure that links lead to."""
    root = f"/studies/{kind}/"
    waiting, seen = ["", *SEARCHES[kind]], set()

    def visit(client: Client, page: str) -> float:
        began = time.monotonic()
        reply = client.request(root + page)
        seconds = time.monotonic() - began
        assert reply.status == 200, f"{root}{page} gave {reply.status}"
        for link in map(unescape, re.findall(r'(?:href|src)="([^"#]+)', reply.text)):
            if link.startswith(("?", root)):
                here = page.partition("?")[0] if link.startswith("?") else ""
                waiting.append(here + link.removeprefix(root))
        return seconds

    with _owner(site, kind) as client:
        for page in waiting:
            sort = re.sub(r"\?(v=.*)?$|=.*", "", re.sub(r"\d+(-\w+)*", "N", page))
            if sort not in seen and not NO_PAGES.search(page):
                seen.add(sort)
                cost = _watched(site, partial(visit, client, page))
                yield Feature(kind, f"`/{sort}`", "page"), cost


def files(site: Site, kind: str) -> Costs:
    with _owner(site, kind) as client:
        for name, path in downloads(client, kind).items():
            yield Feature(kind, name, "download"), _watched(site, partial(fetch, client, path))


def team(site: Site) -> Costs:
    def slow_vote() -> float:
        return statistics.quantiles(measures.votes(site, "review"), n=20)[-1]

    yield Feature("review", "A vote and the next record, p95", "page"), _watched(site, slow_vote)


def without_site(site: Site, times: int) -> Costs:
    """What needs no database. It reads the bundles that `on_site` has left."""
    folder = site.folder
    _write_inputs(folder, times)
    for kind in KINDS:
        yield Feature(kind, "`replay`", "command"), _command(site, "replay", folder / f"{kind}.zip")
    thresholds = ("--support", "0.05", "--confidence", "0.5", "--budget", SIMULATED.answers * times)
    for kind, name, *arguments in (
        ("review", "preview", folder / "records.csv"),
        ("mining", "simulate", "mining", folder / "days.csv", *thresholds),
        ("filtering", "simulate", "filtering", folder),
    ):
        yield Feature(kind, f"`{name}`", "command"), _command(site, name, *arguments)
    for kind, name in SCRIPTS:
        cost = site.call(f"{__name__}.script", kind, name, str(folder), times)
        yield Feature(kind, f"`{name}`", "Python"), Cost(*cost)


def table(costs: Mapping[Feature, Mapping[tuple[str, int], Cost]]) -> Iterator[Row]:
    """From each feature's costs by mode and size. Growth is the most that any mode shows."""
    quick: defaultdict[str, list[Mapping[tuple[str, int], Cost]]] = defaultdict(list)
    rows = {}
    for feature, own in costs.items():
        if feature.name.startswith("`/") and max(own.values()).seconds < QUICK:
            quick[feature.study].append(own)
        else:
            rows[feature] = own
    for study, found in quick.items():
        places = dict.fromkeys(place for own in found for place in own)
        slowest = {place: max(own[place] for own in found if place in own) for place in places}
        rows[Feature(study, f"The slowest of {len(found)} other pages", "page")] = slowest
    for feature in sorted(rows, key=lambda each: ((*KINDS, "all").index(each.study), each.through)):
        own = rows[feature]
        growth = [
            own[m, 10].seconds / own[m, 1].seconds for m, n in own if n == 1 and (m, 10) in own
        ]
        yield {
            **dict(zip(("Study", "Feature", "Through"), feature, strict=True)),
            **{f"{m}, {n}×": f"{s:.2f} s, {mb:.0f} MB" for (m, n), (s, mb) in sorted(own.items())},
            **({"Growth": f"{max(growth):.1f}"} if growth else {}),
        }


def _owner(site: Site, kind: str) -> AbstractContextManager[Client]:
    return signed_in(site, world.TEAM[0] if kind == "review" else world.USER)


def _call(site: Site, function: str, *arguments: object) -> Cost:
    return Cost(*site.call(f"{STUDIES}.{function}", *map(str, arguments)))


def _command(site: Site, *arguments: object) -> Cost:
    return _call(site, "command", *arguments)


def _watched(site: Site, measure: Callable[[], float]) -> Cost:
    """The memory is the peak of that one of the site's processes which did most of the work."""
    before = _work_done(site)
    for pid in before:
        with suppress(OSError):
            Path(f"/proc/{pid}/clear_refs").write_text("5")  # Its peak starts again from here.
    seconds = measure()
    worked = {pid: done - before.get(pid, 0) for pid, done in _work_done(site).items()}
    return Cost(seconds, peak_megabytes(max(worked, key=worked.__getitem__)))


def _work_done(site: Site) -> Counter[int]:
    """Each process's nanoseconds on a core."""
    found = Counter[int]()
    for pid in (pid for process in site.processes.values() for pid in process.ids()):
        with suppress(OSError):
            for thread in Path(f"/proc/{pid}/task").iterdir():
                found[pid] += int((thread / "schedstat").read_text().split()[0])
    return found


def _votes(items: int, people: int) -> Iterator[dict[str, Any]]:
    rng = random.Random(1)
    for item, criterion, person in product(range(items), range(world.CRITERIA), range(people)):
        vote = world.vote(person, Pair(item, criterion), rng).value
        who = f"{item // world.SITTING}-{person}"
        yield {"item": item, "criterion": criterion, "participant": who, "vote": vote}


def _write_inputs(folder: Path, times: int) -> None:
    def write(name: str, header: str, rows: Iterable[Iterable[object]]) -> None:
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows([header.split(), *rows])

    items, rng = SIMULATED.materials * times, random.Random(1)
    pairs = product(range(items), range(world.CRITERIA))
    truth = ((*pair, "yes" if world.is_true(Pair(*pair)) else "no") for pair in pairs)
    write("truth.csv", "item criterion truth", truth)
    write("votes.csv", "item criterion participant vote", (v.values() for v in _votes(items, 5)))
    write("records.csv", "title abstract", (e.values() for e in world.review(times)["items"]))
    days = product(range(25 * times), range(100), range(2))
    habits = ((who, day, term) for who, day, _ in days for term in world.habit(40, rng))
    write("days.csv", "person transaction item", habits)


def script(kind: str, name: str, folder: str, times: int) -> Cost:
    """Run one of `SCRIPTS` in this process. Making its input is not timed."""
    run = SCRIPTS[kind, name](Path(folder) / f"{kind}.zip", times)
    began = time.perf_counter()
    run()
    return Cost(time.perf_counter() - began, peak_megabytes(os.getpid()))


def _mine(bundle: Path, times: int) -> Callable[[], object]:
    sides = dict(zip(("if", "then"), TERM_COLUMNS, strict=True))
    answers = [
        {**row, "open": row["question"] == "open"}
        | {side: [row[each] for each in columns if row[each]] for side, columns in sides.items()}
        for row in Bundle(bundle).stream("answers")
    ]
    return partial(mine, answers, 0.05, 0.5)


def _survey(bundle: Path, times: int) -> Callable[[], object]:
    terms, rng = [world.term(n) for n in range(20 * times)], random.Random(1)

    def run() -> object:
        survey = Survey(0.05, 0.5, terms=terms, screen=False)
        for turn in range(SIMULATED.answers * times):
            if question := survey.ask(person := turn // world.SITTING):
                named = zip(
                    ("if", "then"), map(world.term, world.habit(len(terms), rng)), strict=True
                )
                said = {"frequency": rng.choice([0.1, 0.3]), "confidence": rng.choice([0.25, 0.9])}
                survey.tell({"participant": person, **dict(named), **question, **said})
        return survey.rules()

    return run


def _screen(bundle: Path, times: int) -> Callable[[], object]:
    return partial(screen, list(_votes(world.USUAL["filtering"].materials * times // 4, 5)))


def _screen_texts(bundle: Path, times: int) -> Callable[[], object]:
    items = [{"item": n, **each} for n, each in enumerate(world.review(times)["items"])]
    return partial(screen, list(_votes(len(items) // 40, 1)), items=items)


SCRIPTS: dict[tuple[str, str], Callable[[Path, int], Callable[[], object]]] = {
    ("mining", "mine"): _mine,
    ("mining", "Survey"): _survey,
    ("mining", "differences"): lambda path, _: partial(differences, Bundle(path)),
    ("filtering", "Bundle.stream"): lambda path, _: partial(
        deque, Bundle(path).stream("answers"), 0
    ),
    ("filtering", "screen"): _screen,
    ("filtering", "screen(items=…)"): _screen_texts,
}
