"""Setting Python up for a process that runs for days."""

import gc
import os
import sys

SWITCH_SECONDS = 0.0005
"""After each SQL statement, a request waits this long for a thread that is busy with an export or
a dashboard. Python's own 5 ms would add up to a quarter of a second, with the study locked."""
NEW_OBJECTS = 20_000
"""Between collections. At Python's own 700, a large study's log is walked several times a run."""
TASK_NICENESS = 10
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
"""More threads make small sums slower, take the requests' core, and round differently."""


def limit_threads() -> None:
    """Call it before numpy is imported, here or in a child."""
    os.environ.update(ONE_THREAD | os.environ)


def tune() -> None:
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.set_threshold(NEW_OBJECTS)
    gc.freeze()  # What has been imported stays.


def tune_for_tasks() -> None:
    """A task takes the time that requests leave over."""
    tune()
    if hasattr(os, "nice"):  # Not on Windows.
        os.nice(TASK_NICENESS)
