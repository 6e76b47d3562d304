"""Run the load benchmark, and print its tables as Markdown. It needs Linux."""

import argparse
import json
import signal
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.load import measures, otree, world
from benchmarks.load.measures import CLIENTS, Row, Study
from benchmarks.load.processes import Services, services
from benchmarks.load.sites import Site

PARTS = ("speed", "crowd", "fairness", "scale", "exports")
MODES = ("embedded", "server")
SMALL = 0.1
"""The quiet study's size, as a share of the usual."""
STUDIES = "benchmarks.load.studies"


class Run:
    def __init__(self, folder: Path, seconds: float) -> None:
        self.folder, self.seconds = folder, seconds
        self.tables: defaultdict[str, list[Row]] = defaultdict(list)
        self.peers: dict[str, float] = {}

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
            self.command(site, times, "restore", backup)
            yield {slug: Study(site, slug, link) for slug, link in links.items()}

    def command(self, site: Site, times: int, name: str, file: Path) -> None:
        seconds, megabytes = site.call(f"{STUDIES}.command", name, str(file))
        figures = {"Time": f"{seconds:.0f} s", "Memory": f"{megabytes:.0f} MB"}
        size = {"File": f"{file.stat().st_size / 2**20:.0f} MB"}
        self.note("Backups", {**label(site, times), "Command": name, **figures, **size})

    def peer(self) -> None:
        programs = otree.install(self.folder)
        for name, live in (("pages", False), ("live page", True)):
            with (
                tempfile.TemporaryDirectory() as project,
                otree.server(programs, Path(project)) as server,
                otree.answering(server.wait_until().port, CLIENTS, live=live) as times,
            ):
                self.peers[name], row = measures.rate(times, [server], self.seconds)
            self.note("Speed", {"Site": f"oTree, {name}", "Study": "one field", **row})

    def speed(self, studies: list[Study], state: str = "") -> None:
        for study in studies:
            per_second, row = measures.flat_out(study, self.seconds)
            ratios = {f"× {name}": f"{per_second / peer:.1f}" for name, peer in self.peers.items()}
            self.note(
                "Speed", {"Site": study.site.mode + state, "Study": study.slug, **row, **ratios}
            )

    def without_redis(self, running: Services, studies: list[Study]) -> None:
        running.redis.send(signal.SIGSTOP)
        self.speed(studies, ", Redis frozen")
        running.redis.kill()
        self.speed(studies, ", Redis stopped")
        running.redis.start().wait_until()

    def measure(self, studies: dict[str, Study], times: int, parts: list[str]) -> None:
        site, both = studies["small"].site, [studies[kind] for kind in world.USUAL]
        alone = site.call(f"{STUDIES}.probe", *world.USUAL) if "scale" in parts else {}
        site.start().wait_for_scores()
        for study in studies.values():
            study.warm_up()
        if "speed" in parts and times == 1:
            self.speed(both)
        for study in both:
            named = {**label(site, times), "Study": study.slug}
            if "scale" in parts:
                self.note("Scale", {**named, **alone[study.slug], **measures.pages(study)})
            if "crowd" in parts:
                study.expire_leases()
                self.note("A crowd arrives", {**named, **measures.arrival(study, self.seconds)})
                study.expire_leases()
        if "fairness" in parts:
            for busy in (None, *both):
                row = measures.beside(studies["small"], busy, self.seconds / 2)
                name = busy.slug if busy else "none"
                self.note("Fairness", {**label(site, times), "Busy study": name, **row})
        if "exports" in parts:
            for study in both:
                self.note(
                    "Exports",
                    {**label(site, times), "Study": study.slug, **measures.exports(study)},
                )
            self.command(site, times, "backup", site.folder / "backup.zip")
        peaks = {name: f"{each.peak_megabytes():.0f} MB" for name, each in site.processes.items()}
        self.note("Memory", {**label(site, times), **peaks})
        if "speed" in parts and times == 1 and site.services:
            self.without_redis(site.services, both)
        site.stop()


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
    parser.add_argument("--seconds", type=int, choices=range(5, 121), default=20, metavar="5..120")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep oTree and the studies")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(parents=True, exist_ok=True)
        run = Run(folder.resolve(), options.seconds)
        running = stack.enter_context(services()) if "server" in options.modes else None
        sites = [
            (stack.enter_context(run.site(running if mode == "server" else None, times)), times)
            for times in options.sizes
            for mode in options.modes
        ]
        if "speed" in options.parts:
            run.peer()
        for studies, times in sites:
            run.measure(studies, times, options.parts)
    print("\n".join(markdown(title, rows) for title, rows in run.tables.items()))


if __name__ == "__main__":
    main()
