"""Print the tables on duplicates: python -m benchmarks.duplicates DATA --peer PYTHON."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from benchmarks.markdown import section, table
from crowdsite.files import lists
from crowdsite.files.references.citation import Reference
from crowdsite.files.references.writing import Record, ris_of
from crowdsite.files.tables import read_columns

LARGE = 100_000
REPEATED = 0.3
ABSTRACT_WORDS = 70
"""About the most that lets so many records fit in one file."""


def read(path: Path) -> lists.Reading[lists.ItemRow]:
    sheet = lists.read_sheet(path.read_bytes(), path.name)
    return lists.read_items(sheet, lists.guess_layout(sheet, lists.ITEM_ROLES))


def scored(groups: Iterable[list[str]], papers: Mapping[str, str]) -> tuple[int, int]:
    """How many duplicates were found, and how many papers were lost in another's group."""
    sizes = [(len(group), len({papers[each] for each in group})) for group in groups]
    return sum(size - kinds for size, kinds in sizes), sum(kinds - 1 for _, kinds in sizes)


def labelled(folder: Path, peer: str | None) -> Iterator[list[object]]:
    papers = {
        cells[0]: cells[1] for _, cells in read_columns(folder / "truth.csv", ["id", "paper"])
    }
    name = f"{folder.name}: {len(papers):,}, {len(papers) - len(set(papers.values()))}"
    began = time.process_time()
    reading = read(folder / "records.csv")
    seconds = time.process_time() - began
    ids, firsts = {item.line: item.id for item in reading.entries}, dict(reading.duplicates)
    groups = defaultdict(list)
    for line, own_id in ids.items():
        groups[firsts.get(line, line)].append(own_id)
    true = sum(papers[ids[one]] == papers[ids[other]] for one, other in reading.doubtful)
    doubts = f"{len(reading.doubtful)}, {true}"
    yield [name, "Crowdsite", *scored(groups.values(), papers), doubts, f"{seconds:.2f}"]
    if peer:
        command = [peer, str(Path(__file__).with_name("peer.py")), str(folder / "records.csv")]
        theirs = json.loads(subprocess.check_output(command).splitlines()[-1])
        yield ["", "bib-dedupe", *scored(theirs["groups"], papers), "", f"{theirs['seconds']:.2f}"]


def made_up(real: list[lists.ItemRow]) -> Iterator[Record]:
    """Real titles' openings and real citations, recombined. A record's id is that of its paper."""
    rng, papers = random.Random(1), list[Record]()
    words = [word for item in real for word in item.title.split()]
    for number in range(LARGE):
        if papers and rng.random() < REPEATED:
            paper = rng.choice(papers)
            reference = paper.reference._replace(doi=rng.choice(["", paper.reference.doi]))
            yield paper._replace(title=f"{paper.title.upper()}.", reference=reference)
            continue
        title = " ".join(rng.choice(real).title.split()[:4] + rng.choices(words, k=8))
        page, cited = rng.randint(1, 2000), rng.choice(real).reference
        reference = Reference(
            *(rng.choice(real).reference.authors[:4], cited.year, cited.journal[:60]),
            *(cited.volume, cited.issue, f"{page}-{page + 8}", f"10.5555/{number}"),
        )
        text = " ".join(rng.choices(words, k=ABSTRACT_WORDS))
        papers.append(Record(str(number), title, text, "", reference))
        yield papers[-1]


def large(real: list[lists.ItemRow]) -> list[object]:
    """`preview` in a process of its own, from its start to its end."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.ris"
        with path.open("wb") as file:
            file.writelines(ris_of(made_up(real)))
        command = [sys.executable, "manage.py", "preview", str(path)]
        child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        papers, groups = {}, defaultdict(list)
        for item in map(json.loads, child.stdout or ()):
            papers[str(item["line"])] = item["id"]
            groups[item["duplicate_of"] or item["line"]].append(str(item["line"]))
        usage = os.wait4(child.pid, 0)[2]
        size = f"{len(papers):,}, {path.stat().st_size / 2**20:.0f} MB"
    cost = (f"{usage.ru_utime + usage.ru_stime:.0f}", f"{usage.ru_maxrss / 1024:.0f}")
    return [size, len(papers) - len(set(papers.values())), *scored(groups.values(), papers), *cost]


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.duplicates", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds duplicates/")
    parser.add_argument("--peer", metavar="PYTHON", help="of an environment that has bib-dedupe")
    options = parser.parse_args()
    if not (files := sorted(options.data.glob("duplicates/*/records.csv"))):
        parser.error(f"{options.data} has no duplicates/NAME/records.csv. See docs/benchmarks.md.")
    rows = [row for file in files for row in labelled(file.parent, options.peer)]
    scores = ["Found", "Wrongly merged"]
    columns = ["Set: records, duplicates", "Program", *scores, "Doubtful, true", "CPU seconds"]
    print(section("Labelled searches", table(columns, rows)), flush=True)
    row = large([item for file in files for item in read(file).entries])
    columns = ["Records", "Duplicates", *scores, "CPU seconds", "Peak MB"]
    print(f"\n{section('A large made-up search', table(columns, [row]))}")


if __name__ == "__main__":
    main()
