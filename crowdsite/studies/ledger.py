"""Changing a study safely while people answer it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.utils import timezone

from crowdsite.studies import dispatch
from crowdsite.studies.models import Change, Ledger, Study


@contextmanager
def locked(study: Study) -> Iterator[Ledger]:
    """A transaction in which nobody else writes to this study."""
    with transaction.atomic():
        yield Ledger.objects.select_for_update().get(study=study)


@contextmanager
def revising(study: Study) -> Iterator[None]:
    """Make a change after which the results are recomputed from the start."""
    with locked(study) as ledger:
        study.refresh_from_db(fields=["state", "ending"])
        yield
        ledger.refresh_from_db()
        ledger.epoch += 1
        ledger.version += 1
        save_and_wake(study, ledger)


def save_and_wake(study: Study, ledger: Ledger) -> None:
    ledger.behind_since = ledger.behind_since or timezone.now()
    ledger.save()
    wake(study)


def wake(study: Study) -> None:
    dispatch.send(task_of(study), study.pk)


def task_of(study: Study) -> str:
    return f"{study.kind}.recompute"


def log_change(study: Study, by: str, text: str, about: str = "") -> None:
    """Add a line to the study's history. Work on a draft needs none."""
    if not study.is_draft:
        Change.objects.create(study=study, by=by, text=text, about=about)


def set_state(study: Study, state: Study.State, by: str = "", ending: str = "") -> None:
    study.state, study.ending = state, ending
    study.launched = study.launched or timezone.now()
    study.save(update_fields=["state", "ending", "launched"])
    verb = {"open": "Opened", "paused": "Paused", "closed": "Closed"}[state]
    why = f": {study.get_ending_display()}" if ending and not by else ""
    log_change(study, by, f"{verb} the study{why}.")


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
