"""Importing items. See `kinds.design.Importer`."""

from collections.abc import Mapping, Sequence

from django.db import connection
from django.db.models import F

from crowdsite.files import lists
from crowdsite.files.errors import BadInput
from crowdsite.files.lists import ItemRow, Reading
from crowdsite.phrasing import counted
from crowdsite.server import disk
from crowdsite.simulator import Progress
from crowdsite.studies.log.ledger import changing_design, locked, log_change
from crowdsite.studies.models import Job, Study
from crowdsite.studies.workers import jobs
from filtering.design import items
from filtering.models import Item, Setup, items_of

NOUN = "item"
PAGE = "filtering:items"
ROLES: Mapping[str, str] = lists.ITEM_ROLES
BATCH = 1000
BYTES_A_CHARACTER = 6
"""At most, as JSON escapes it."""

read = lists.read_items


def present(study: Study, entries: Sequence[ItemRow]) -> set[int]:
    known = set(items_of(study).values_list("fingerprint", flat=True))
    return {e.line for e in entries if lists.fingerprint(e).hex() in known} if known else set()


def store(
    job: Job, reading: Reading[ItemRow], entries: Sequence[ItemRow], progress: Progress
) -> int:
    """Short transactions leave room for answers. The items count only once all are in."""
    study = job.study
    assert study is not None
    with locked(study):
        before = items.check_no_import(study, but=job.pk)
    if before + len(entries) > lists.MAX_ITEMS:
        raise BadInput(f"A study can have at most {lists.MAX_ITEMS:,} items.")
    for start in range(0, len(entries), BATCH):
        batch = entries[start : start + BATCH]
        # Stop while there is still room for answers, and for taking these rows out again.
        if connection.vendor == "sqlite" and not disk.has_room(BYTES_A_CHARACTER * len(str(batch))):
            raise BadInput(jobs.DISK_FULL)
        rows = enumerate(batch, before + start + 1)
        Item.objects.bulk_create([items.build(study, number, row) for number, row in rows])
        progress(start, len(entries))
    with changing_design(study):
        kept = [name for name in reading.columns if entries and name in entries[0].columns]
        items.publish(study, before + len(entries), kept)
        repeats = len(reading.entries) - len(entries)
        Setup.objects.filter(study=study).update(repeats=F("repeats") + repeats)
        log_change(study, job.arguments["by"], f"Added {counted(len(entries), 'item')}.")
        jobs.finish(job, {"added": len(entries)})
    return len(entries)


def remove_unpublished(study: Study, job: Job) -> None:
    """In pieces, which need little room on the disk, and hold up no answer."""
    others = study.jobs.filter(name="import", state=Job.State.RUNNING).exclude(pk=job.pk)
    while True:
        with locked(study):
            count = Setup.objects.values_list("items", flat=True).get(study=study)
            some = study.all_items.filter(number__gt=count).values_list("pk", flat=True)[:BATCH]
            # The rows may be those of another import. If not, it clears them, or comes here too.
            if others.exists() or not some:
                return
            Item.objects.filter(pk__in=list(some)).only("pk").delete()


jobs.TIDYING["import", "filtering"] = remove_unpublished
