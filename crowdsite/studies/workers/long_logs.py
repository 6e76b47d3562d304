"""Working out the results of a long log in a process of its own. Free of Django.

In a web process the sums would hold up the participants, and their memory would stay taken.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from crowdsite.analysis import Analysis, Results
from crowdsite.server import interpreter

BATCH = 5000


def results_of(new_analysis: Callable[[], Analysis], entries: Iterable[Any]) -> Results:
    """`new_analysis` and the entries must be fit to pickle."""
    with interpreter.child("from crowdsite.studies.workers.long_logs import work; work()") as child:
        assert child.stdin and child.stdout
        pickle.dump(new_analysis, child.stdin)
        entries = iter(entries)
        while batch := list(islice(entries, BATCH)):
            pickle.dump(batch, child.stdin)
        pickle.dump([], child.stdin)
        output, _ = child.communicate()
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, "the analysis")
    results: Results = pickle.loads(output)
    return results


def work() -> None:
    interpreter.tune_for_tasks()
    analysis: Analysis = pickle.load(sys.stdin.buffer)()
    for entry in _entries():
        analysis.add(entry)
    pickle.dump(analysis.results(), sys.stdout.buffer)


def _entries() -> Iterator[Any]:
    while batch := pickle.load(sys.stdin.buffer):
        yield from batch
