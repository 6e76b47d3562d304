"""Researchers' large operations, as a worker does them. `Site.call` runs these beside a site."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import TypeAlias
from unittest import mock

import tomli_w
from django.contrib.auth.models import User
from django.db.models import Count

from benchmarks.load import world
from benchmarks.load.processes import peak_megabytes
from crowdsite.engine.seeds import generator
from crowdsite.files import lists
from crowdsite.server import interpreter
from crowdsite.studies import kinds
from crowdsite.studies.design import deleting, lifecycle, making, studyfile
from crowdsite.studies.design.importing import Staged
from crowdsite.studies.models import Job, Link, Study
from crowdsite.studies.participants import erasure
from crowdsite.studies.workers import dispatch, jobs
from filtering.design import duplicates, searches
from filtering.models import items_of, searches_of
from mining.design import moderation

Operation: TypeAlias = Callable[[], object]

FIRST_ITEMS = 100
NEW_TERMS = 300
ABSTRACT = world.ITEM_TEXT[:700]
"""A file of 100,000 then stays within the limit of 100 MB."""


def _only_jobs(task: str, pk: int) -> None:
    """The scores are the running site's business. Its sweep finds them."""
    if task == dispatch.JOB:
        jobs.run(pk)


@mock.patch.object(dispatch, "send", _only_jobs)
def add_importing() -> str:
    """An open study that has few items so far. Gives its link."""
    design = world.design("filtering", FIRST_ITEMS / world.USUAL["filtering"].materials)
    study = studyfile.create({**design, "slug": "importing"}, User.objects.first())
    lifecycle.move(study, Study.State.OPEN, by="")
    return study.links.get(purpose=Link.Purpose.OPEN).get_absolute_url()


@mock.patch.object(dispatch, "send", _only_jobs)
@mock.patch.object(jobs, "HURRY_SECONDS", float("inf"))
def timed(name: str, slug: str, times: int) -> tuple[float, float]:
    """Its seconds until every job that it led to is done, and the megabytes of this process."""
    interpreter.tune_for_tasks()
    operation = globals()[name](Study.objects.get(slug=slug), times)
    began, own = time.perf_counter(), Job.objects.exclude(name__in=("forecast", "terms"))
    operation()
    while own.exclude(state__in=(Job.State.DONE, Job.State.FAILED)).exists():
        time.sleep(0.05)
    assert not (errors := list(own.filter(state=Job.State.FAILED).values("error"))), errors
    return time.perf_counter() - began, peak_megabytes(os.getpid())


def clone(study: Study, times: int) -> Operation:
    return partial(making.start_clone, study, User.objects.get())


def read_study_file(study: Study, times: int) -> Operation:
    content, owner = tomli_w.dumps(world.design(study.kind, times)).encode(), User.objects.get()
    return partial(making.start_reading, "a.toml", len(content), iter([content]), owner)


def import_records(study: Study, times: int) -> Operation:
    return _importing(study, "search.csv", _records(times, year=2020))


def correct_records(study: Study, times: int) -> Operation:
    """Every record is changed, so each takes the place of its earlier self."""
    details = {"corrects": searches_of(study).get().pk}
    return _importing(study, "search.csv", _records(times, year=2021), details=details)


def delete_search(study: Study, times: int) -> Operation:
    return lambda: jobs.hurry(searches.delete(searches_of(study).get(), ""))


def import_terms(study: Study, times: int) -> Operation:
    first = world.USUAL["mining"].materials * times
    terms = map(world.term, range(first, first + NEW_TERMS * times))
    rows = (f"{term},{term} too;also {term}" for term in terms)
    return _importing(study, "terms.csv", "\n".join(["term,synonyms", *rows]))


def merge_terms(study: Study, times: int) -> Operation:
    most, second = study.terms.annotate(n=Count("reports")).order_by("-n")[:2]
    return partial(moderation.count_as, most, second.text, "")


def merge_records(study: Study, times: int) -> Operation:
    one, other = items_of(study)[:2]
    return partial(duplicates.merge, one, other, "")


def erase(study: Study, times: int) -> Operation:
    return partial(erasure.erase, study.participants.earliest("pk"), "")


def delete(study: Study, times: int) -> Operation:
    return partial(deleting.delete, study)


def _importing(study: Study, name: str, text: str, **more: object) -> Operation:
    staged = Staged.of(study, name, iter([text.encode()]))
    head = lists.read_sheet("\n".join(text.split("\n", 20)[:20]).encode(), name, "", "")
    layout = lists.guess_layout(head, kinds.of(study).importer.ROLES)._asdict()
    chosen = {"token": staged.token, "tab": "", "by": "", "keep_repeats": False}
    return partial(jobs.start, study, "import", **chosen, **layout, **more)


def _records(times: int, year: int) -> str:
    count = world.USUAL["filtering"].materials * times - FIRST_ITEMS
    titles = generator(1, "titles").integers(30_000, size=(count, 8)).tolist()
    rows = (
        f'Item {n} {" ".join(f"w{word}" for word in words)},"{n} {ABSTRACT}",'
        f"Author{n} A,{year},Journal {n % 500},10.5555/{n}"
        for n, words in enumerate(titles, FIRST_ITEMS)
    )
    return "\n".join(["title,abstract,authors,year,journal,doi", *rows])
