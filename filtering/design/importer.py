"""Importing items. See `kinds.design.Importer`."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePath

from django.db import connection
from django.db.models import QuerySet
from django.urls import reverse

from crowdsite.analysis import Plain
from crowdsite.files import lists
from crowdsite.files.errors import BadInput
from crowdsite.files.lists import ItemRow, Reading
from crowdsite.phrasing import counted
from crowdsite.server import disk
from crowdsite.simulator import Progress
from crowdsite.studies.kinds.design import Preview
from crowdsite.studies.log import many
from crowdsite.studies.log.ledger import locked, log_change
from crowdsite.studies.log.steps import Steps
from crowdsite.studies.models import Job, Study
from crowdsite.studies.workers import jobs
from filtering.design import duplicates, items, papers, searches, settling
from filtering.design.given import given as given
from filtering.design.given import lacking as lacking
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
BATCH = 100
TOO_MANY = f"A study can have at most {lists.MAX_ITEMS:,} items."
BYTES_A_CHARACTER = 6
"""At most, as JSON escapes it."""

read = lists.item_rows
form = searches.ImportForm


def size(study: Study) -> int:
    return Setup.objects.get(study=study).items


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


def store(job: Job, read: Callable[[], Reading[ItemRow]], progress: Progress) -> Plain:
    """The new rows go in unseen. Then the job commits, and gives them their places."""
    assert job.study is not None
    steps = Steps(job.study, progress)
    if jobs.plan_of(job) is None:
        remove_unpublished(job.study, job, progress)
        _stage(job.study, job, read(), steps)
    return _publish(job.study, job, steps)


def _stage(study: Study, job: Job, reading: Reading[ItemRow], steps: Steps) -> None:
    entries = reading.entries
    steps.report()
    with locked(study):
        before = items.check_no_import(study, but=job.pk)
        search = _search(study, job.arguments.get("details") or _named(reading))
    is_correction = search.is_finished
    if len(entries) + (0 if is_correction else before) > lists.MAX_ITEMS:
        raise BadInput(TOO_MANY)
    matching = Matching(study, reading.candidates)
    steps.report()
    keep_repeats = job.arguments["keep_repeats"]
    merges = matching.merges(search, keep_repeats=keep_repeats)
    pks = dict(enumerate(row.pk for row in matching.earlier))
    listed = dict(zip(matching.places, entries, strict=True))
    twins = {pks[twin]: place for place, twin in matching.twins(search).items()}
    unchanged = _unchanged({pk: listed[place] for pk, place in twins.items()})
    pks |= {twins[pk]: pk for pk in unchanged}
    new = [place for place in listed if place not in pks]
    going = {row.pk for row in matching.earlier if row.search_id == search.pk and not row.discarded}
    going -= unchanged
    after = matching.after(going, new, merges)

    def add(some: Sequence[tuple[int, int]]) -> None:
        pks.update(_add(search, some[0][0], {n: listed[n] for _, n in some}, merges, pks))

    steps.run(list(enumerate(new, before + 1)), add, share=0.5, batch=BATCH)
    pairs = [] if keep_repeats else matching.doubtful
    with locked(study):
        doubts = ((study.pk, pks[one], pks[other], False) for one, other in pairs)
        study.refresh_from_db(fields=["state"])
        if (after.rows_in_draft if study.is_draft else after.rows) > lists.MAX_ITEMS:
            raise BadInput(TOO_MANY)
        many.insert(DoubtfulPair, ("study", "first", "second", "are_different"), doubts)
        counts = {"unusable": _unusable(reading), "dropped": 0}
        Search.objects.filter(pk=search.pk).update(**counts, is_finished=True)
        jobs.commit(
            job,
            search=search.pk,
            corrected=is_correction,
            going=sorted(going),
            before=before,
            total=before + len(new),
            columns=[name for name in reading.columns if name in entries[0].columns],
            staying=after.staying,
            leaving=after.leaving,
        )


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


def _publish(study: Study, job: Job, steps: Steps) -> Plain:
    plan = jobs.plan_of(job)
    assert plan is not None
    study.refresh_from_db(fields=["state"])
    if going := plan["going"]:
        steps.run(going, lambda some: Item.objects.filter(pk__in=some).update(discarded=True))
        # From here on some of these rows take on new records, which must not be discarded again.
        jobs.commit(job, **{**plan, "going": []})
    study.filtering.items = count = settling.settle(study, plan, steps, share=0.5)
    search = Search.objects.get(pk=plan["search"])
    result = {
        "added": max(0, items_of(study).count() - plan["staying"]),
        "left": plan["leaving"],
        "duplicates": records_of(study).filter(search=search).exclude(duplicate_of=None).count(),
        "doubtful": len(duplicates.doubts(study)),
        "doubtful_page": reverse("filtering:duplicates", args=[study.slug]),
        "corrected": plan["corrected"],
    }
    with settling.publishing(study, plan, count):
        verb = "Corrected" if plan["corrected"] else "Imported"
        said = f"{verb} “{search}”, which added {counted(result['added'], 'item')}."
        log_change(study, job.arguments["by"], said)
        jobs.finish(job, result)
    return result


def remove_unpublished(
    study: Study, job: Job, progress: Progress = lambda done, total: None
) -> None:
    """What an import that failed or was cut off has left. Steps need little room on the disk."""
    others = study.jobs.filter(name="import", state=Job.State.RUNNING).exclude(pk=job.pk)

    def is_free() -> bool:
        """The rows may be those of another import. If not, it clears them, or comes here too."""
        return not (others.exists() or jobs.changing(study))

    def unpublished() -> QuerySet[Item]:
        count = Setup.objects.values_list("items", flat=True).get(study=study)
        return study.all_items.filter(number__gt=count)

    def delete(some: Sequence[int]) -> None:
        if is_free():
            unpublished().filter(number__range=(some[-1], some[0])).only("pk").delete()

    numbers = unpublished().order_by("-number").values_list("number", flat=True)
    Steps(study, progress).run(list(numbers), delete)
    with locked(study):
        if is_free():
            study.all_searches.filter(is_finished=False).delete()


jobs.TIDYING["import", "filtering"] = jobs.TIDYING["import", REVIEW] = remove_unpublished
