"""Importing items. See `crowdsite.studies.importing.Importer`."""

from collections.abc import Mapping, Sequence

from django.db.models import F

from crowdsite.files import lists
from crowdsite.files.errors import BadInput
from crowdsite.phrasing import counted
from crowdsite.simulator import Progress
from crowdsite.studies import jobs
from crowdsite.studies.ledger import locked, log_change, revising
from crowdsite.studies.models import Job, Study
from filtering import items
from filtering.models import Item, Setup, items_of

NOUN = "item"
PAGE = "filtering:items"
ROLES: Mapping[str, str] = lists.ITEM_ROLES
BATCH = 1000

read = lists.read_items


def present(study: Study, entries: Sequence[lists.ItemRow]) -> set[int]:
    known = set(items_of(study).values_list("fingerprint", flat=True))
    return {e.line for e in entries if lists.fingerprint(e).hex() in known} if known else set()


def store(
    job: Job,
    reading: lists.Reading[lists.ItemRow],
    entries: Sequence[lists.ItemRow],
    progress: Progress,
) -> int:
    """Short transactions leave room for answers. The items count only once all are in."""
    study = job.study
    assert study is not None
    with locked(study):
        before = items.check_no_import(study, but=job.pk)
    if before + len(entries) > lists.MAX_ITEMS:
        raise BadInput(f"A study can have at most {lists.MAX_ITEMS:,} items.")
    for start in range(0, len(entries), BATCH):
        rows = enumerate(entries[start : start + BATCH], before + start + 1)
        Item.objects.bulk_create([items.from_row(study, number, row) for number, row in rows])
        progress(start, len(entries))
    with revising(study):
        kept = [name for name in reading.columns if entries and name in entries[0].columns]
        items.publish(study, before + len(entries), kept)
        repeats = len(reading.entries) - len(entries)
        Setup.objects.filter(study=study).update(repeats=F("repeats") + repeats)
        log_change(study, job.arguments["by"], f"Added {counted(len(entries), 'item')}.")
        jobs.finish(job, {"added": len(entries)})
    return len(entries)
