"""Keeping papers straight when records come and go, in steps that can each be taken again.

It follows `jobs.commit`, so no researcher sees the study until it is over. People answer meanwhile.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial

from django.db import connection, transaction
from django.db.models import QuerySet

from crowdsite.analysis import Plain
from crowdsite.simulator import Progress
from crowdsite.studies.design.lifecycle import redrafting
from crowdsite.studies.log import many
from crowdsite.studies.log.ledger import changing_design
from crowdsite.studies.log.steps import Steps
from crowdsite.studies.models import Job, Study
from crowdsite.studies.workers import jobs
from filtering.design import images, items
from filtering.design.papers import Papers, Seen, copy_columns, lend_texts, loans_due
from filtering.models import DoubtfulPair, Item, ItemTerms, Setup

REMOVE = "remove records"
ORIGIN = ("search_id", "own_id", "reference", "columns", "ris", "discarded")
SHOWN = ("title", "text", "link", "fields", "fingerprint", "text_lender")


def order_removal(study: Study, **which: int) -> Job:
    """Of the records with this `search` or `pk`, or else of all. Call it with the study locked."""
    count = items.check_no_import(study)
    job = jobs.order(study, REMOVE)
    jobs.commit(job, which=which, before=count, total=count)
    return job


@jobs.work(REMOVE)
def remove(job: Job, progress: Progress) -> Plain:
    study, plan = job.study, jobs.plan_of(job)
    assert study is not None and plan is not None
    steps, which = Steps(study, progress), plan["which"]
    going = study.all_items.filter(**which)
    steps.over(going, lambda some: some.update(discarded=True, search=None), share=0.4)
    count = settle(study, plan, steps, share=0.6)
    with publishing(study, plan, count):
        if "search" in which:
            study.all_searches.filter(pk=which["search"]).delete()
        elif not count:
            Setup.objects.filter(study=study).update(columns=[])
            study.all_searches.all().delete()
        jobs.finish(job, {})
    return {}


def settle(study: Study, plan: Plain, steps: Steps, share: float) -> int:
    """After records were added or discarded. It gives how many rows there are then.

    The plan says how many there were `before`. Nobody has been offered a later one, so those can
    be deleted and renumbered.
    """
    seen = cache(partial(Seen, study))

    def read() -> Papers:
        steps.report()
        return Papers(study, study.all_items.all())

    papers = read()
    if heirs := _heirs(papers, plan["before"]):
        steps.run(heirs, partial(_inherit, papers, seen()), share=share / 2)
        papers = read()
    lowest = 0 if study.is_draft else plan["before"]
    if doomed := {pk for pk, row in papers.rows.items() if row.discarded and row.number > lowest}:
        _delete(study, papers, doomed, steps, share / 2)
        papers = read()
    # In rising order, so that each new number is free.
    moves = [(n, row.pk) for n, row in enumerate(papers.rows.values(), 1) if n != row.number]
    if moves:
        _end_test_runs(study)
        steps.run(moves, _renumber)
        papers = read()
    if due := loans_due(papers):
        shown = seen()
        steps.run(due, lambda some: lend_texts(some, shown.now()))
    return len(papers.rows)


@contextmanager
def publishing(study: Study, plan: Plain, count: int) -> Iterator[None]:
    """The last step. The plan's `total` is how many rows there were at the first."""
    has_moved = study.is_draft and count < plan["total"]
    with redrafting(study) if has_moved else changing_design(study):
        items.publish(study, count, plan.get("columns", ()))
        yield


def _heirs(papers: Papers, before: int) -> list[tuple[int, int]]:
    """For each discarded head that has a record left, the one to take its place, and the head."""

    def heir(head: int) -> int:
        """Best the record that its own search's corrected file has just brought."""
        own = papers.rows[head].search_id
        return min(papers.records[head], key=lambda r: (r.search_id != own, r.number <= before)).pk

    return [(heir(head), head) for head in papers.records if papers.rows[head].discarded]


def _inherit(papers: Papers, seen: Seen, heirs: Sequence[tuple[int, int]]) -> None:
    shown = seen.now()
    unseen = {head: heir for heir, head in heirs if papers.rows[head].number not in shown}
    copy_columns(SHOWN + ORIGIN, ((heir, head) for head, heir in unseen.items()))
    copy_columns(ORIGIN, (pair for pair in heirs if pair[1] not in unseen))
    ItemTerms.objects.filter(item__in=list(unseen)).delete()
    Item.objects.filter(pk__in=[heir for heir, _ in heirs]).update(discarded=True)


def _delete(study: Study, papers: Papers, doomed: set[int], steps: Steps, share: float) -> None:
    _end_test_runs(study)
    orphans = [
        (papers.head(pk), pk)
        for pk, row in papers.rows.items()
        if pk not in doomed and row.duplicate_of_id in doomed
    ]
    steps.run(orphans, partial(many.update, Item, ["duplicate_of"]))
    pairs = [
        (papers.head(first), papers.head(second), pk)
        for pk, first, second in study.doubtful_pairs.values_list("pk", "first", "second")
        if first in doomed or second in doomed
    ]
    steps.run(pairs, partial(many.update, DoubtfulPair, ["first", "second"]))
    steps.run(
        sorted(doomed, reverse=True),
        lambda some: delete_items(study, Item.objects.filter(pk__in=some)),
        share=share,
    )


def delete_items(study: Study, some: QuerySet[Item]) -> None:
    for name in some.exclude(image="").values_list("image", flat=True):
        transaction.on_commit(partial(images.path(study, name).unlink, missing_ok=True))
    some.only("pk").delete()


def _renumber(moves: Sequence[tuple[int, int]]) -> None:
    """Row by row, since the database checks after each that the numbers are distinct."""
    with connection.cursor() as cursor:
        cursor.executemany("UPDATE filtering_item SET number = %s WHERE id = %s", moves)


def _end_test_runs(study: Study) -> None:
    """A draft's questions name items by numbers that are about to move."""
    if study.is_draft:
        with redrafting(study):
            pass
