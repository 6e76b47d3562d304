"""Noting on each lease the rule that its question counts as, once terms are merged or parted."""

from collections.abc import Iterator, Sequence

from django.db.models import Q, QuerySet

from crowdsite.analysis import Plain
from crowdsite.simulator import Progress
from crowdsite.studies.log import many
from crowdsite.studies.log.ledger import rebuild_after
from crowdsite.studies.log.steps import Steps
from crowdsite.studies.models import Job, Lease, Study
from crowdsite.studies.workers import jobs
from mining.analysis import keys
from mining.analysis.term_states import root_of
from mining.models import Report, Term

JOB = "rekey"
AT_ONCE = 1000
"""So many leases take about a step."""
BATCH = 500


def follow(study: Study, moved: set[int]) -> None:
    """Call it locked. With many leases, the study is half changed until a job has done them."""
    leases: set[int] = set()
    for found in _leases(study, moved, AT_ONCE + 1):
        leases.update(found)
        if len(leases) > AT_ONCE:
            jobs.start(study, JOB, **{jobs.PLAN: {"terms": sorted(moved)}})
            return
    if leases:
        _rekey(sorted(leases))


def in_steps(study: Study, moved: set[int], steps: Steps, share: float) -> None:
    """The newest first, since their people may still be answering."""
    leases = {pk for found in _leases(study, moved) for pk in found}
    steps.run(sorted(leases, reverse=True), _rekey, share=share)


@jobs.work(JOB)
def run(job: Job, progress: Progress) -> Plain:
    study, planned = job.study, jobs.plan_of(job)
    assert study is not None and planned is not None
    in_steps(study, set(planned["terms"]), Steps(study, progress), share=1)
    with rebuild_after(study):
        jobs.finish(job, {})
    return {}


def unanswered(study: Study) -> QuerySet[Lease]:
    """The leases that have no report by which to find them. An index spares reading the others."""
    return study.leases.filter(outcome__in=("", Lease.Outcome.SKIPPED, Lease.Outcome.UNDONE))


def merges_from(terms: set[int]) -> dict[int, int | None]:
    """What each of these terms is merged into, and so on, without reading any other."""
    found: dict[int, int | None] = {}
    while terms:
        found |= dict.fromkeys(terms)
        found.update(Term.objects.filter(pk__in=terms).values_list("pk", "merged_into"))
        terms = {pk for pk in found.values() if pk and pk not in found}
    return found


def _leases(study: Study, moved: set[int], most: int | None = None) -> Iterator[Sequence[int]]:
    """The questions of a confirmation or a wave keep the keys that they were chosen with.

    The unanswered come first, so that none is missed by being answered meanwhile.
    """
    if not (ids := sorted(moved)):
        return
    asked = unanswered(study).filter(purpose=Lease.Purpose.QUESTION).values_list("pk", "question")
    yield [pk for pk, key in asked if not moved.isdisjoint(keys.ids(key))]
    for start in range(0, len(ids), BATCH):
        reports = Report.objects.filter(terms__in=ids[start : start + BATCH])
        reports = reports.filter(Q(volunteered=True) | Q(answer__purpose=Lease.Purpose.QUESTION))
        yield list(reports.values_list("answer__lease", flat=True)[:most])


def _rekey(leases: Sequence[int]) -> None:
    said = dict(Lease.objects.filter(pk__in=leases).values_list("pk", "question"))
    said.update(
        Report.objects.filter(answer__lease__in=leases).values_list("answer__lease", "rule")
    )
    rules = set(said.values())
    merged_into = merges_from({id_ for key in rules for id_ in keys.ids(key)})
    roots = {id_: root_of(id_, merged_into.get) for id_ in merged_into}
    merged = {key: keys.encode(*keys.merged(keys.decode(key), roots)) for key in rules}
    many.update(Lease, ["merged_question"], ((merged[said[pk]], pk) for pk in sorted(said)))
