"""Changing a study safely while people answer it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from crowdsite.server.writers import writing as writing
from crowdsite.studies.log import sql
from crowdsite.studies.models import Change, Ledger, Study
from crowdsite.studies.workers import dispatch


@contextmanager
def locked(study: Study) -> Iterator[Ledger]:
    """A transaction in which nobody else writes to this study."""
    with writing():
        lock = "FOR UPDATE" if connection.features.has_select_for_update else ""
        if (ledger := sql.first(Ledger, f"study_id = %s {lock}", study.pk)) is None:
            raise Ledger.DoesNotExist
        yield ledger


@contextmanager
def rebuild_after(study: Study) -> Iterator[None]:
    """Make a change that may alter what past answers mean. The next recompute finds out which."""
    with locked(study) as ledger:
        study.refresh_from_db(fields=["state", "ending"])
        yield
        ledger.refresh_from_db()
        ledger.epoch += 1
        ledger.version += 1
        save_and_wake(study, ledger)
        close_or_reopen(study, ledger)


@contextmanager
def changing_design(study: Study) -> Iterator[None]:
    """Change what the study asks, or how. That outdates its rehearsal too."""
    with rebuild_after(study):
        yield
        _next_design(study)


@contextmanager
def rewording(study: Study) -> Iterator[None]:
    """Change only texts that no analysis reads, such as the title. Nothing is recomputed."""
    with locked(study):
        yield
        _next_design(study)


def _next_design(study: Study) -> None:
    Ledger.objects.filter(study=study).update(design_version=F("design_version") + 1)


def save_and_wake(study: Study, ledger: Ledger) -> None:
    ledger.behind_since = ledger.behind_since or timezone.now()
    ledger.save()
    wake(study)


def wake(study: Study) -> None:
    dispatch.send(task_of(study), study.pk)


def task_of(study: Study) -> str:
    return f"{study.kind}.recompute"


def log_change(study: Study, by: str, text: str, mentions: str = "") -> None:
    """Add a line to the study's history. Work on a draft needs none."""
    if not study.is_draft:
        Change.objects.create(study=study, by=by, text=text, mentions=mentions)


def set_state(study: Study, state: Study.State, by: str = "", ending: str = "") -> None:
    study.state, study.ending = state, ending
    study.launched = study.launched or timezone.now()
    study.save(update_fields=["state", "ending", "launched"])
    verb = {"open": "Opened", "paused": "Paused", "closed": "Closed"}[state]
    why = f": {study.get_ending_display()}" if ending and not by else ""
    log_change(study, by, f"{verb} the study{why}.")
    if state == Study.State.OPEN:  # The time until now was not spent waiting for other people.
        study.participants.exclude(waiting_since=None).update(waiting_since=None)


def close_or_reopen(study: Study, ledger: Ledger) -> None:
    """Close a study whose budget or work has run out, and open it again if that changes."""
    study.refresh_from_db(fields=["state", "ending", "budget", "launched"])
    Ending = Study.Ending
    if study.state != Study.State.OPEN and study.ending not in (Ending.BUDGET, Ending.COMPLETE):
        return
    # Results that trail the log neither close a study nor open it.
    is_complete = study.ending == Ending.COMPLETE if ledger.is_behind else ledger.complete
    is_spent = study.budget is not None and ledger.spent >= study.budget
    ending = Ending.COMPLETE if is_complete else Ending.BUDGET if is_spent else ""
    if ending != study.ending and not (is_spent and study.ending == Ending.BUDGET):
        set_state(study, Study.State.CLOSED if ending else Study.State.OPEN, ending=ending)


@contextmanager
def snapshot() -> Iterator[None]:
    """Read the whole database as it is at one moment, without holding up any writer."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "sqlite":
        # `atomic` would take the write lock, since this site's transactions are IMMEDIATE.
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                connection.rollback()
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
