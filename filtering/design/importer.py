"""Importing items. See `kinds.design.Importer`."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from django.db import connection
from django.urls import reverse

from crowdsite.analysis import Plain
from crowdsite.files import lists
from crowdsite.files.errors import BadInput
from crowdsite.files.lists import ItemRow, Reading
from crowdsite.phrasing import counted
from crowdsite.server import disk
from crowdsite.simulator import Progress
from crowdsite.studies.kinds.design import Preview
from crowdsite.studies.log.ledger import changing_design, locked, log_change
from crowdsite.studies.models import Job, Study
from crowdsite.studies.workers import jobs
from filtering.design import duplicates, items, papers, searches
from filtering.design.matching import Matching
from filtering.models import (
    REVIEW,
    DoubtfulPair,
    Item,
    Search,
    Setup,
    items_of,
    records_of,
    searches_of,
)

NOUN = "item"
PAGE = "filtering:items"
ROLES: Mapping[str, str] = lists.ITEM_ROLES
BATCH = 1000
BYTES_A_CHARACTER = 6
"""At most, as JSON escapes it."""

read = lists.item_rows
form = searches.ImportForm


def preview(study: Study, reading: Reading[ItemRow]) -> Preview:
    matching = Matching(study, reading.candidates)
    lines = dict(zip(matching.places, (entry.line for entry in reading.entries), strict=True))
    merged = matching.merged.items()
    repeats = {
        lines[place]: lines.get(head) for place, head in merged if not matching.is_new(place)
    }
    details = _named(reading)
    rows = len(reading.entries) + _unusable(reading)
    search, is_sure = matching.repeated_search(details["name"], rows)
    if search and (not reading.source or reading.source == search.source):
        details["corrects"] = str(search.pk) if is_sure else ""
        if search.name == details["name"]:
            details["source"] = search.source
    return Preview(repeats, len(matching.doubtful), details)


def _named(reading: Reading[ItemRow]) -> dict[str, str]:
    return {
        "name": reading.name[:200],
        "source": (reading.source or PurePath(reading.name).stem)[:200],
    }


def _unusable(reading: Reading[ItemRow]) -> int:
    return sum(problem.blocking for problem in reading.problems)


def store(job: Job, reading: Reading[ItemRow], progress: Progress) -> Plain:
    """Short transactions leave room for answers. The records count only once all are in."""
    study, entries = job.study, reading.entries
    assert study is not None
    with locked(study):
        before = items.check_no_import(study, but=job.pk)
        search = _search(study, job.arguments.get("details") or _named(reading))
    is_correction = search.is_finished
    if len(entries) + (0 if is_correction else before) > lists.MAX_ITEMS:
        raise BadInput(f"A study can have at most {lists.MAX_ITEMS:,} items.")
    matching = Matching(study, reading.candidates)
    keep_repeats = job.arguments["keep_repeats"]
    merges = matching.merges(search, keep_repeats=keep_repeats)
    pks = dict(enumerate(row.pk for row in matching.earlier))
    listed = dict(zip(matching.places, entries, strict=True))
    twins = {pks[twin]: place for place, twin in matching.twins(search).items()}
    unchanged = _unchanged({pk: listed[place] for pk, place in twins.items()})
    pks |= {twins[pk]: pk for pk in unchanged}
    new = [place for place in listed if place not in pks]
    for start in range(0, len(new), BATCH):
        batch = {place: listed[place] for place in new[start : start + BATCH]}
        pks |= _add(search, before + start + 1, batch, merges, pks)
        progress(start, len(new))
    pairs = [] if keep_repeats else matching.doubtful
    with changing_design(study):
        DoubtfulPair.objects.bulk_create(
            DoubtfulPair(study=study, first_id=pks[one], second_id=pks[other])
            for one, other in pairs
        )
        result = _publish(search, reading, len(new), unchanged)
        verb = "Corrected" if is_correction else "Imported"
        said = f"{verb} “{search}”, which added {counted(result['added'], 'item')}."
        log_change(study, job.arguments["by"], said)
        jobs.finish(job, result)
    return result


def _search(study: Study, details: Plain) -> Search:
    values = dict(details)
    if (corrects := values.pop("corrects", searches.NEW)) == searches.NEW:
        return study.all_searches.create(**values, is_finished=False)
    if (search := searches_of(study).filter(pk=corrects).first()) is None:
        raise BadInput("The search that this file corrects has been deleted meanwhile.")
    return search


def _unchanged(rows: Mapping[int, ItemRow]) -> set[int]:
    """The ids of the records that are already stored just as these rows would be."""
    names = ("pk", "own_id", "title", "link", "columns", "ris")
    return {
        pk
        for some in papers.batches(list(rows))
        for pk, *stored in some.values_list(*names)
        if stored == [(row := rows[pk]).id, row.title, row.link, row.columns, row.ris]
    }


def _add(
    search: Search,
    number: int,
    batch: Mapping[int, ItemRow],
    merges: Mapping[int, int],
    pks: Mapping[int, int],
) -> dict[int, int]:
    """Store rows from this number on, and give their ids. The mappings are all by place."""
    # Stop while there is still room for answers, and for taking these rows out again.
    if connection.vendor == "sqlite" and not disk.has_room(BYTES_A_CHARACTER * len(str(batch))):
        raise BadInput(jobs.DISK_FULL)
    rows = enumerate(batch.items(), number)
    built = {place: items.build(search.study, n, row) for n, (place, row) in rows}
    for place, item in built.items():
        item.search = search
        if (head := merges.get(place)) in built:
            item.duplicate_of = built[head]
        elif head is not None:
            item.duplicate_of_id = pks[head]
    for is_merged in (False, True):
        Item.objects.bulk_create([built[n] for n in built if (n in merges) == is_merged])
    return {place: item.pk for place, item in built.items()}


def _publish(
    search: Search, reading: Reading[ItemRow], added: int, unchanged: set[int]
) -> dict[str, Any]:
    study = search.study
    study.filtering = Setup.objects.get(study=study)
    screened = set(items_of(study).values_list("pk", flat=True))
    before = study.filtering.items
    earlier = set(records_of(study).filter(search=search).values_list("pk", flat=True))
    for some in papers.batches(list(earlier - unchanged)):
        some.update(discarded=True)
    counts = {"unusable": _unusable(reading), "dropped": 0}
    Search.objects.filter(pk=search.pk).update(**counts, is_finished=True)
    # For a moment, a corrected file may take the study past its limit.
    study.filtering.items += added
    papers.settle(study, unseen_above=before)
    kept = [name for name in reading.columns if name in reading.entries[0].columns]
    items.publish(study, study.filtering.items, kept)
    now = set(items_of(study).values_list("pk", flat=True))
    return {
        "added": len(now - screened),
        "left": len(screened - now),
        "duplicates": search.records.filter(discarded=False).exclude(duplicate_of=None).count(),
        "doubtful": len(duplicates.doubts(study)),
        "doubtful_page": reverse("filtering:duplicates", args=[study.slug]),
        "corrected": search.is_finished,
    }


def remove_unpublished(study: Study, job: Job) -> None:
    """In pieces, which need little room on the disk, and hold up no answer."""
    others = study.jobs.filter(name="import", state=Job.State.RUNNING).exclude(pk=job.pk)
    while True:
        with locked(study):
            count = Setup.objects.values_list("items", flat=True).get(study=study)
            some = study.all_items.filter(number__gt=count).values_list("pk", flat=True)[:BATCH]
            # The rows may be those of another import. If not, it clears them, or comes here too.
            if others.exists():
                return
            if not some:
                study.all_searches.filter(is_finished=False).delete()
                return
            Item.objects.filter(pk__in=list(some)).only("pk").delete()


jobs.TIDYING["import", "filtering"] = jobs.TIDYING["import", REVIEW] = remove_unpublished
