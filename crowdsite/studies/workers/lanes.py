"""Running tasks without a broker: background threads, each with a child process for the sums.

Python runs one thread at a time, so sums in the web process would hold up the participants.
"""

import logging
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import TypeAlias

from crowdsite.server import interpreter

logger = logging.getLogger(__name__)

Call: TypeAlias = tuple[str, int]
"""A task's name, and the id that it gets."""

REST_SECONDS = 0.2
"""Between runs for one study, answers gather for this long."""
DONE = "done\n"
CHILD = (
    "import django; django.setup(); "
    "from crowdsite.studies.workers import dispatch; dispatch.work_for_parent()"
)


class Lane:
    """Threads that take turns among calls. A burst of one call collapses into one run."""

    def __init__(
        self, threads: int, pass_on: Callable[[str, int], bool], send: Callable[[str, int], None]
    ) -> None:
        """`pass_on` says whether it got a call run elsewhere. `send` takes the tasks' own calls."""
        self._pass_on = pass_on
        self._change = threading.Condition()
        self._wanted: dict[Call, None] = {}
        self._resting_until: dict[Call, float] = {}
        self._idle = [Child(send) for _ in range(threads)]
        for _ in range(threads):
            threading.Thread(target=self._work, daemon=True, name="tasks").start()

    def put(self, call: Call) -> None:
        with self._change:
            if call not in self._wanted:
                self._wanted[call] = None
                self._change.notify()

    def warm_up(self) -> None:
        self._idle[0].start()

    def _take(self) -> tuple[Call, "Child"]:
        with self._change:
            while True:
                now = time.monotonic()
                self._resting_until = {k: t for k, t in self._resting_until.items() if t > now}
                if call := next((c for c in self._wanted if c not in self._resting_until), None):
                    del self._wanted[call]
                    self._resting_until[call] = float("inf")
                    # One that has this study's log in memory, or else one that is running.
                    child = max(self._idle, key=lambda each: each.fitness(call))
                    self._idle.remove(child)
                    return call, child
                self._change.wait(0.05 if self._wanted else None)

    def _work(self) -> None:
        while True:
            call, child = self._take()
            try:
                if not self._pass_on(*call):
                    child.run(call)
            except Exception:
                logger.exception("The task %s was not run to its end. It will be again.", call[0])
            with self._change:
                self._idle.append(child)
                self._resting_until[call] = time.monotonic() + REST_SECONDS


class Child:
    """A process that starts when first needed. Both ways, a line names a task and an id."""

    def __init__(self, send: Callable[[str, int], None]) -> None:
        self._send = send
        self._process: subprocess.Popen[str] | None = None
        self._last_ran: dict[Call, float] = {}

    def fitness(self, call: Call) -> tuple[float, bool]:
        return self._last_ran.get(call, 0), self._process is not None

    def start(self) -> subprocess.Popen[str]:
        if self._process is None or self._process.poll() is not None:
            self._process = interpreter.child(CHILD, text=True)
        return self._process

    def run(self, call: Call) -> None:
        process = self.start()
        assert process.stdin and process.stdout
        self._last_ran[call] = time.monotonic()
        print(*call, file=process.stdin, flush=True)
        while (line := process.stdout.readline()) != DONE:
            if not line:
                raise ChildProcessError(0, f"ended with status {process.wait()}")
            self._send(*_parse(line))


class Parent:
    """The child's end."""

    def __init__(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent.
        self._out, sys.stdout = sys.stdout, sys.stderr
        self._calls: queue.SimpleQueue[Call] = queue.SimpleQueue()

    def put(self, call: Call) -> None:
        print(*call, file=self._out, flush=True)

    def serve(self, run: Callable[[str, int], None]) -> None:
        threading.Thread(target=self._listen, daemon=True).start()
        while True:
            run(*self._calls.get())
            print(DONE, end="", file=self._out, flush=True)

    def _listen(self) -> None:
        for line in sys.stdin:
            self._calls.put(_parse(line))
        os._exit(0)  # The parent is gone, however it ended. Any task may be cut off.


def _parse(line: str) -> Call:
    task, pk = line.split()
    return task, int(pk)
