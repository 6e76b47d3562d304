"""Writing many rows in short transactions, between which other people's answers get through."""

import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet

from crowdsite.simulator import Progress
from crowdsite.studies.log.ledger import locked, writing
from crowdsite.studies.models import Study

T = TypeVar("T")

STEP_SECONDS = 0.06
BATCH = 200
"""So many rows take a small part of a step."""
LONGEST_POLL = 0.11
"""SQLite's writers in other processes sleep and try again: each time for about half as long as they
have waited already, and never for this long. A shorter pause would let none of them in."""


class Steps:
    """Each step is whole. The caller makes the whole appear at once, in one of two ways.

    It writes rows that count for nothing until a last short transaction. Or it first calls
    `jobs.commit`, and takes only steps that can be taken again.
    """

    def __init__(self, study: Study | None, progress: Progress = lambda done, total: None) -> None:
        """With a study, each step holds its lock."""
        self.study, self._progress = study, progress
        self._done = self._held = 0.0

    def run(
        self,
        rows: Sequence[T],
        act: Callable[[Sequence[T]], object],
        *,
        share: float = 0,
        batch: int = 0,
    ) -> None:
        """Call `act` on each batch of the rows. They are that `share` of all the work."""
        start, batch = 0, batch or BATCH
        # PostgreSQL would check the foreign keys at the commit, for longer than the step took.
        checks = connection.vendor == "postgresql" and not connection.in_atomic_block
        while start < len(rows):
            self._pause()
            with locked(self.study) if self.study else writing():
                # Within the transaction, so that a job which has been taken over writes nothing.
                self.report(share * start / len(rows))
                began, first = time.monotonic(), start
                while start == first or (start < len(rows) and not self._is_due(began)):
                    act(rows[start : start + batch])
                    start += batch
                    if checks:
                        connection.check_constraints()
            self._held += time.monotonic() - began
        self._done += share

    def over(
        self, rows: QuerySet[Any], act: Callable[[QuerySet[Any]], object], *, share: float = 0
    ) -> None:
        """The same for the rows of a query, which is run first and with no lock."""
        every: QuerySet[Model] = rows.model._base_manager.all()
        pks = sorted(rows.order_by().values_list("pk", flat=True))
        self.run(pks, lambda some: act(every.filter(pk__in=some)), share=share)

    def report(self, further: float = 0) -> None:
        """Long work between the steps calls it too, so that the job is not taken for dead."""
        self._progress(int(1000 * (self._done + further)), 1000)

    def _is_due(self, began: float) -> bool:
        return self._held + time.monotonic() - began >= STEP_SECONDS

    def _pause(self) -> None:
        if self._held >= STEP_SECONDS:
            if connection.vendor == "sqlite" and not connection.in_atomic_block:
                time.sleep(min(self._held / 2, LONGEST_POLL))
            self._held = 0
