"""Importing starting terms. See `kinds.design.Importer`."""

from collections.abc import Callable, Mapping

from django import forms

from crowdsite.analysis import Plain
from crowdsite.files import lists
from crowdsite.files.errors import BadInput
from crowdsite.files.lists import Reading, TermRow
from crowdsite.simulator import Progress
from crowdsite.studies.kinds.design import Preview
from crowdsite.studies.log.ledger import changing_design
from crowdsite.studies.models import Job, Study
from crowdsite.studies.workers import jobs
from mining.design.contents import MAX_TERMS, TOO_MANY, Listing, add_terms

NOUN = "term"
PAGE = "mining:terms"
ROLES: Mapping[str, str] = lists.TERM_ROLES

read = lists.read_terms


def preview(study: Study, reading: Reading[TermRow]) -> Preview:
    listed = set(study.terms.filter(starting=True).values_list("folded", flat=True))
    present = {
        entry.line: None
        for entry in reading.entries
        if listed.issuperset(map(lists.folded, (entry.text, *entry.synonyms)))
    }
    return Preview({**present, **dict(reading.duplicates)})


def size(study: Study) -> int:
    return study.terms.filter(starting=True).count()


def form(study: Study, data: Plain | None, initial: Plain) -> forms.Form:
    return forms.Form(data)


def store(job: Job, read: Callable[[], Reading[TermRow]], progress: Progress) -> Plain:
    """One decision, so that it can be undone as one."""
    study, reading = job.study, read()
    assert study is not None
    repeats = preview(study, reading).repeats
    if not (listings := [Listing(*row[1:]) for row in reading.entries if row.line not in repeats]):
        raise BadInput("The study has all of these already.")
    if len(listings) > MAX_TERMS:
        raise BadInput(TOO_MANY)
    with changing_design(study):
        result = {"added": add_terms(study, listings, job.arguments["by"])}
        jobs.finish(job, result)
    return result
