"""Bringing a study's offers and results up to date with its log.

The sums are done outside any transaction, and stored unless somebody has stored newer ones
meanwhile. So a task may crash, or run twice, without harm.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime

from django.db import DatabaseError, InterfaceError, connection
from django.db.models import Max
from django.utils import timezone

from crowdsite import analysis as analyses
from crowdsite.analysis import Analysis, Results, fold
from crowdsite.engine.asking import Offer
from crowdsite.server.logs import describe
from crowdsite.studies import kinds
from crowdsite.studies.log import many
from crowdsite.studies.log.ledger import close_or_reopen, locked, log_change, task_of, wake
from crowdsite.studies.models import Ledger, Milestone, StoredOffer, StoredResults, Study
from crowdsite.studies.results import forecasts
from crowdsite.studies.results.following import Follower, Outcome, entries, recipe
from crowdsite.studies.workers import dispatch, jobs, long_logs

OFFERS_A_LEASE = 2
"""A question in somebody's hands can block others about the same item."""
CACHED_STUDIES = 8
CACHED_ANSWERS = 750_000
"""In all of a process's cached analyses together. That many take about 300 MB."""
LONG_LOG = 5000
"""From this many answers, a rebuild takes about as long as starting a process for it."""
MILESTONE_GROWTH = 1.02


_folds: dict[str, Follower] = {}
_folds_lock = threading.Lock()


def run_task(study_id: int) -> None:
    study = Study.objects.filter(pk=study_id).first()
    if study is None or jobs.changing(study):  # That job's last step wakes it.
        return
    try:
        texts, cached = kinds.of(study).texts, _folds.get(study.key)
        is_same = cached and cached.seen.design_version == study.ledger.design_version
        if texts and study.ledger.is_outdated and not is_same and not texts.prepare(study):
            return
        # A worker with a long log to read must not hold up one that has it in memory.
        far_behind = _unread(study) >= LONG_LOG
        with _claim(-study.pk if far_behind else study.pk) as mine:
            if not mine:
                return
            if far_behind:
                dispatch.release(task_of(study), study_id)
            recompute(study)
    except (Ledger.DoesNotExist, Study.DoesNotExist):
        return  # It has just been deleted.
    except Exception as error:
        with suppress(DatabaseError, InterfaceError):
            Ledger.objects.filter(study=study).update(error=describe(error)[:200])
        raise
    finally:
        dispatch.release(task_of(study), study_id)
    if Ledger.behind().filter(study=study).exists():
        wake(study)


def _unread(study: Study) -> int:
    """How many answers this process would have to read."""
    ledger, cached = Ledger.objects.get(study=study), _folds.get(study.key)
    return ledger.last_seq - (cached.seen.last_seq if cached and cached.leads_to(ledger) else 0)


@contextmanager
def _claim(key: int) -> Iterator[bool]:
    """Whether no other process is at it, so that one slow study cannot occupy every worker.

    PostgreSQL lets go of the lock when its holder dies. SQLite's tasks run in one process.
    """
    if connection.vendor != "postgresql":
        yield True
        return
    with connection.cursor() as cursor:
        mine = cursor.execute("SELECT pg_try_advisory_lock(%s)", [key]).fetchone()[0]
        try:
            yield mine
        finally:
            if mine:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [key])


def wake_laggards() -> None:
    for ledger in Ledger.behind().select_related("study"):
        wake(ledger.study)


def recompute(study: Study) -> None:
    began = timezone.now()
    seen = Ledger.objects.get(study=study)
    if not seen.is_behind:
        return
    # An analysis is out of the cache while a thread works on it, so a failed one is never reused.
    with _folds_lock:
        cached = _folds.pop(study.key, None)
        while _folds and (
            len(_folds) >= CACHED_STUDIES
            or seen.last_seq + sum(each.seen.last_seq for each in _folds.values()) > CACHED_ANSWERS
        ):
            del _folds[next(iter(_folds))]  # The one that was used longest ago.
    if cached is None or not cached.leads_to(seen):
        cached = Follower()
    cached.follow(study, seen)
    busiest = study.participants.aggregate(turns=Max("turns"))["turns"] or 0
    crowd = study.leases.filter(outcome="", expires__gt=began).count()
    _store(study, seen, began, cached.outcome(busiest + OFFERS_A_LEASE * crowd))
    with _folds_lock:
        _folds[study.key] = cached


def analyse_log(study: Study, **other_settings: object) -> Analysis:
    """An analysis of the whole log, with nothing cached or stored."""
    analysis = recipe(study, **other_settings)()
    return fold(analysis, entries(study, up_to=Ledger.objects.get(study=study).last_seq))


def rebuilt_results(study: Study, **other_settings: object) -> Results:
    """Those of `analyse_log`, for a process that has other work to do meanwhile."""
    last_seq = Ledger.objects.get(study=study).last_seq
    if last_seq < LONG_LOG:
        return analyse_log(study, **other_settings).results()
    return long_logs.results_of(recipe(study, **other_settings), entries(study, up_to=last_seq))


def stored_results(study: Study) -> Results | None:
    """None until this version of the engine has made some."""
    stored = StoredResults.of_this_engine().filter(study=study).first()
    return Results.unpack(stored.summary, stored.people, bytes(stored.columns)) if stored else None


def current_results(study: Study, *, allow_lag: bool = False) -> Results:
    """Results that follow every decision and answer. Call it within a snapshot.

    With `allow_lag` they may lack the last few answers, which spares a busy study a rebuild.
    """
    ledger = Ledger.objects.get(study=study)
    is_stale = ledger.is_outdated if allow_lag else ledger.is_behind
    return (None if is_stale else stored_results(study)) or rebuilt_results(study)


def _store(study: Study, seen: Ledger, began: datetime, outcome: Outcome) -> None:
    """Changes that came meanwhile leave it worth storing, or a long rebuild would never show."""
    offers, study_weights, results, columns = outcome
    # Everyone waits for the lock, and this process runs last. So all that can be is done before.
    # Offers change only along with the version, and so seldom need to be compared again.
    latest = Ledger.objects.get(study=study)
    gone, new = _compared(study, offers, latest.epoch != seen.epoch)
    marked = study.milestones.aggregate(answers=Max("answers"))["answers"] or 0
    with locked(study) as ledger:
        if _is_void(study, seen, ledger) or jobs.changing(study):
            return
        if (ledger.version, ledger.epoch) != (latest.version, latest.epoch):
            gone, new = _compared(study, offers, ledger.epoch != seen.epoch)
        for start in range(0, len(gone), many.ROWS_A_STATEMENT):
            many.delete(StoredOffer, gone[start : start + many.ROWS_A_STATEMENT])
        many.insert(StoredOffer, ("study", *Offer._fields), ((study.pk, *each) for each in new))
        StoredResults(
            study=study, summary=results.summary, people=results.people, columns=columns
        ).save()
        if ledger.cursor and ledger.engine != analyses.ENGINE_VERSION:
            engines = f"engine {analyses.ENGINE_VERSION}, in place of engine {ledger.engine}"
            log_change(study, "", f"The estimates were recomputed by {engines}.")
        for name, followed in Ledger.FOLLOWED.items():
            setattr(ledger, followed, getattr(seen, name))
        ledger.engine = analyses.ENGINE_VERSION
        ledger.complete, ledger.wants_newcomers = results.complete, results.wants_newcomers
        ledger.version += 1
        ledger.study_weights, ledger.error = [float(each) for each in study_weights], ""
        ledger.behind_since = began if ledger.is_behind else None
        ledger.save()
        if seen.spent > marked * MILESTONE_GROWTH:
            _mark_milestone(study, seen.spent, results)
        close_or_reopen(study, ledger)
        forecasts.renew(study, ledger)


def _is_void(study: Study, seen: Ledger, ledger: Ledger) -> bool:
    """Newer results may be stored, these may hold an erased person, or a draft may be another."""
    is_older = any(getattr(seen, a) < getattr(ledger, b) for a, b in Ledger.FOLLOWED.items())
    return (
        is_older or ledger.erased != seen.erased or (study.is_draft and ledger.epoch != seen.epoch)
    )


def _compared(
    study: Study, offers: Sequence[Offer[str]], is_overtaken: bool
) -> tuple[list[int], list[Offer[str]]]:
    """The ids of the stored offers that are not among these, and those that are not stored."""
    if is_overtaken:
        askable = kinds.of(study).inputs.askable(study)
        offers = [offer for offer in offers if askable(offer.question)]
    old = {tuple(offer): pk for pk, *offer in study.offers.values_list("pk", *Offer._fields)}
    return [old[each] for each in old.keys() - offers], [each for each in offers if each not in old]


def _mark_milestone(study: Study, answers: int, results: Results) -> None:
    last = study.milestones.aggregate(answers=Max("answers"))["answers"] or 0
    if answers > last * MILESTONE_GROWTH:
        Milestone.objects.create(study=study, answers=answers, summary=results.summary)
