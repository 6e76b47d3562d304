"""Run the load benchmark, and print its tables as Markdown. It needs Linux."""

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, product
from pathlib import Path

from benchmarks.load import api, features, measures, otree, speed, world
from benchmarks.load.measures import Row, Study
from benchmarks.load.processes import Services, services
from benchmarks.load.sites import Site
from crowdsite.server import open_files
from crowdsite.simulator import whole_number

PARTS = (
    *("start", "speed", "redis", "scale", "crowd", "changes", "fairness", "exports"),
    *("features", "paper", "api", "operations"),
)
MODES = ("embedded", "server")
SMALL = 0.1
"""The quiet study's size, as a share of the usual."""
STUDIES = "benchmarks.load.studies"


class Run:
    def __init__(self, folder: Path, seconds: float, crowds: list[int]) -> None:
        self.folder, self.seconds, self.crowds = folder, seconds, crowds
        self.tables: defaultdict[str, list[Row]] = defaultdict(list)

    def note(self, table: str, row: Row) -> None:
        self.tables[table].append(row)
        print(table, row, file=sys.stderr, flush=True)

    def backup(self, times: int) -> tuple[Path, dict[str, str]]:
        """Both kinds of study at this size, and their links. Each site starts from a copy."""
        backup, links = self.folder / f"{times}x.zip", self.folder / f"{times}x.json"
        if not links.exists():
            print(f"Filling studies of {times} times the usual size", file=sys.stderr)
            with Site() as site:
                site.run("upgrade")
                wanted = [
                    *((kind, times, kind) for kind in world.USUAL),
                    ("filtering", SMALL, "small"),
                ]
                made = {each[2]: site.call(f"{STUDIES}.fill", *each) for each in wanted}
                site.run("backup", backup)
            links.write_text(json.dumps(made))
        return backup, json.loads(links.read_text())

    @contextmanager
    def site(self, running: Services | None, times: int) -> Iterator[dict[str, Study]]:
        backup, links = self.backup(times)
        with Site(running) as site:
            site.run("restore", backup)
            yield {slug: Study(site, slug, link) for slug, link in links.items()}

    def speed(self, sites: list[Services | None], parts: list[str]) -> None:
        """On sites of their own, since the studies grow."""
        with ExitStack() as stack:
            studies = []
            for running in sites:
                found = stack.enter_context(self.site(running, 1))
                found["small"].site.start().wait_for_scores()
                studies += [found[kind] for kind in world.USUAL]
            for study in studies:
                study.warm_up()
            if "speed" in parts:
                for row in speed.beside_otree(otree.install(self.folder), studies, self.seconds):
                    self.note("Speed", row)
            served = [each for each in studies if each.site.services]
            if "redis" in parts and (running := next(filter(None, sites), None)):
                for row in speed.without_redis(running, served, self.seconds):
                    self.note("Without Redis", row)

    def scale(self, running: Services | None, sizes: list[int]) -> None:
        with ExitStack() as stack:
            sites = {times: stack.enter_context(self.site(running, times)) for times in sizes}
            for kind in world.USUAL:
                studies = {times: found[kind] for times, found in sites.items()}
                for row in speed.by_size(studies):
                    self.note("Scale", {"Site": studies[sizes[0]].site.mode, **row})

    def features(self, sites: list[Services | None], sizes: list[int]) -> None:
        costs: defaultdict[features.Feature, dict[tuple[str, int], features.Cost]]
        costs = defaultdict(dict)
        for times, running in product(sizes, sites):
            with self.site(running, times) as studies:
                site = studies["small"].site
                site.call(f"{STUDIES}.fill_review", times, "review")
                alone = features.without_site(site, times) if running is sites[0] else ()
                for feature, cost in chain(features.on_site(site), alone):
                    costs[feature][site.mode, times] = cost
                    print(site.mode, times, *feature, *cost, file=sys.stderr, flush=True)
        self.tables["Every feature"] = list(features.table(costs))

    def paper(self, running: Services | None) -> None:
        with Site(running) as site:
            site.run("upgrade")
            site.call("benchmarks.load.paper.fill")
            for name, first, again in site.call("benchmarks.load.paper.timed"):
                times = {"First": f"{first:.2f} s", "Again": f"{again:.2f} s"}
                self.note("Splits and data files", {"Site": site.mode, "What": name, **times})

    def operations(self, running: Services | None, times: int) -> None:
        """On a site of its own, since its studies are deleted."""
        with self.site(running, times) as studies:
            quiet, site = studies["small"], studies["small"].site
            link = site.call("benchmarks.load.operations.add_importing")
            studies["importing"] = Study(site, "importing", link)
            site.start().wait_for_scores()
            quiet.warm_up()
            for name, slug in measures.OPERATIONS:
                row = measures.operation(quiet, studies[slug], name, times)
                named = {"Operation": name.replace("_", " "), "Study": slug}
                self.note("Operations", {**label(site, times), **named, **row})

    def measure(self, studies: dict[str, Study], times: int, parts: list[str]) -> None:
        site, both = studies["small"].site, [studies[kind] for kind in world.USUAL]
        site.start().wait_for_scores()
        for study in studies.values():
            study.warm_up()
        for study in both:
            named = {**label(site, times), "Study": study.slug}
            if "crowd" in parts:
                for people in self.crowds:
                    study.expire_leases()
                    self.note("A crowd arrives", {**named, **measures.arrival(study, people)})
                study.expire_leases()
            if "changes" in parts:
                for row in measures.keeping_up(study):
                    self.note("Keeping up", {**named, **row})
        if "api" in parts:
            caller = api.Caller(site)
            pages = {f"500 answers, {each.slug}": caller.reading(each.slug) for each in both}
            self.note("The API", {**label(site, times), **pages, **caller.adding()})
        if "fairness" in parts:
            for busy in (None, *both):
                row = measures.beside(studies["small"], busy, self.seconds)
                name = busy.slug if busy else "none"
                self.note("Fairness", {**label(site, times), "Busy study": name, **row})
        if "exports" in parts:
            for study in both:
                self.note(
                    "Exports",
                    {**label(site, times), "Study": study.slug, **measures.exports(study)},
                )
        peaks = {name: f"{each.peak_megabytes():.0f} MB" for name, each in site.processes.items()}
        self.note("Memory", {**label(site, times), **peaks})


def label(site: Site, times: int) -> Row:
    return {"Site": site.mode, "Size": f"{times}×"}


def markdown(title: str, rows: list[Row]) -> str:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    cells = [columns, ["---"] * len(columns), *([row.get(c, "") for c in columns] for row in rows)]
    return "\n".join([f"### {title}", "", *(f"| {' | '.join(line)} |" for line in cells), ""])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.load", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    parser.add_argument("--sizes", nargs="+", type=int, choices=(1, 10), default=(1, 10))
    parser.add_argument("--seconds", type=int, choices=range(4, 121), default=10, metavar="4..120")
    parser.add_argument(
        "--people", nargs="+", type=whole_number(1, 5000), default=[2000], help="in a crowd"
    )
    parser.add_argument("--keep", type=Path, help="a folder in which to keep oTree and the studies")
    options = parser.parse_args()
    open_files.make_room(max(options.people))
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(parents=True, exist_ok=True)
        run = Run(folder.resolve(), options.seconds, options.people)
        running = stack.enter_context(services()) if "server" in options.modes else None
        sites = [running if mode == "server" else None for mode in options.modes]
        if "start" in options.parts:
            run.note("Starting", speed.starting())
        if {"speed", "redis"} & set(options.parts):
            run.speed(sites, options.parts)
        if "scale" in options.parts:
            for each in sites:
                run.scale(each, options.sizes)
        if "features" in options.parts:
            run.features(sites, options.sizes)
        if "paper" in options.parts:
            for each in sites:
                run.paper(each)
        if "operations" in options.parts:
            for times, each in product(options.sizes, sites):
                run.operations(each, times)
        apart = {"start", "speed", "redis", "scale", "features", "paper", "operations"}
        if set(options.parts) - apart:
            for times, each in product(options.sizes, sites):
                with run.site(each, times) as studies:
                    run.measure(studies, times, options.parts)
    print("\n".join(markdown(title, rows) for title, rows in run.tables.items()))


if __name__ == "__main__":
    main()
