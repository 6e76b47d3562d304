"""Working out each item's terms once, and keeping them. See `kinds.results.Texts`."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet

from crowdsite.analysis import Plain
from crowdsite.simulator import Progress
from crowdsite.studies.log.ledger import locked, wake
from crowdsite.studies.models import Job, Study
from crowdsite.studies.workers import jobs
from filtering import inputs
from filtering.analysis.text import shown_text
from filtering.engine.text.terms import Terms, terms_of
from filtering.models import Item, ItemTerms, items_of, numbered

JOB = "terms"
BATCH = 500
"""So many take a tenth of a second, and need no job."""


def prepare(study: Study) -> bool:
    if not inputs.settings(study).reads_text:
        return True
    if under_way(study):
        return False
    missing = list(_missing(study)[: BATCH + 1])
    if len(missing) <= BATCH:
        _store(study, missing)
        return True
    with locked(study):
        if not under_way(study):
            study.jobs.filter(name=JOB).delete()
            jobs.start(study, JOB)
    return False


def under_way(study: Study) -> Job | None:
    return study.jobs.filter(name=JOB).exclude(state=Job.State.DONE).first()


def terms(study: Study) -> Sequence[Terms]:
    if not inputs.settings(study).reads_text:
        return []
    found: dict[int, Terms | None] = dict.fromkeys(
        numbered(study).values_list("pk", flat=True), b""
    )
    rows = items_of(study).values_list("pk", "terms__packed").iterator()
    found |= {pk: None if packed is None else bytes(packed) for pk, packed in rows}
    missing = [pk for pk, packed in found.items() if packed is None]
    for start in range(0, len(missing), BATCH):
        found.update((pk, terms_of(text)) for pk, text in _texts(missing[start : start + BATCH]))
    return [packed or b"" for packed in found.values()]


@jobs.work(JOB, until_done=True)
def store_all(job: Job, progress: Progress) -> Plain:
    assert job.study is not None
    missing = list(_missing(job.study))
    for start in range(0, len(missing), BATCH):
        _store(job.study, missing[start : start + BATCH])
        progress(start, len(missing))
    with locked(job.study):
        jobs.finish(job, {"items": len(missing)})
        wake(job.study)
    return {"items": len(missing)}


def _missing(study: Study) -> QuerySet[Item, int]:
    return items_of(study).filter(terms__isnull=True).values_list("pk", flat=True)


def _texts(ids: Sequence[int]) -> Iterator[tuple[int, str]]:
    rows = Item.objects.filter(pk__in=ids).values_list("pk", "title", "text", "fields")
    return ((pk, shown_text(title, text, dict(fields))) for pk, title, text, fields in rows)


def _store(study: Study, ids: Sequence[int]) -> None:
    """The sums hold no lock. An item that was changed meanwhile is left for the next time."""
    if found := {row: terms_of(row[1]) for row in _texts(ids)}:
        with locked(study):
            rows = [
                ItemTerms(item_id=row[0], packed=found[row]) for row in _texts(ids) if row in found
            ]
            ItemTerms.objects.bulk_create(rows, ignore_conflicts=True)
