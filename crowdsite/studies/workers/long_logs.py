"""Working out the results of a long log in a process of its own. Free of Django.

In a web process the sums would hold up the participants, and their memory would stay taken.
"""

import pickle
from collections.abc import Callable, Iterable
from contextlib import closing
from itertools import islice
from typing import Any

from crowdsite.analysis import Analysis, Results, fold
from crowdsite.server import interpreter
from crowdsite.server.children import Child

BATCH = 5000
"""Entries are pickled this many at a time, since as objects they take far more memory."""
MAX_SECONDS = 600


def results_of(new_analysis: Callable[[], Analysis], entries: Iterable[Any]) -> Results:
    """`new_analysis` and the entries must be fit to pickle."""
    entries, batches = iter(entries), []
    while batch := list(islice(entries, BATCH)):
        batches.append(pickle.dumps(batch))
    with closing(Child(interpreter.tune_for_tasks)) as child:
        return child.call(_results, new_analysis, batches, seconds=MAX_SECONDS)


def _results(new_analysis: Callable[[], Analysis], batches: list[bytes]) -> Results:
    entries = (entry for batch in batches for entry in pickle.loads(batch))
    return fold(new_analysis(), entries).results()
