"""Setting Python up for a process that runs for days."""

import gc
import sys

SWITCH_SECONDS = 0.0005
"""After each SQL statement, a request waits this long for a thread that is busy with an export or
a dashboard. Python's own 5 ms would add up to a quarter of a second, with the study locked."""
NEW_OBJECTS = 20_000
"""Between collections. At Python's own 700, a large study's log is walked several times a run."""


def tune() -> None:
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.set_threshold(NEW_OBJECTS)
    gc.freeze()  # What has been imported stays.
