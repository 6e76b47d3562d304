"""Importing starting terms. See `kinds.design.Importer`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from django import forms

from crowdsite.analysis import Plain
from crowdsite.files import lists
from crowdsite.files.errors import BadInput
from crowdsite.files.lists import Reading, TermRow
from crowdsite.simulator import Progress
from crowdsite.studies.design.validation import entry_at, validated
from crowdsite.studies.kinds.design import Preview
from crowdsite.studies.models import Job, Study
from crowdsite.studies.workers import jobs
from mining.design import listing
from mining.design.forms import TermForm
from mining.design.listing import Listing

NOUN = "term"
PAGE = "mining:terms"
ROLES: Mapping[str, str] = lists.TERM_ROLES

read = lists.read_terms


def given(entries: Sequence[Any]) -> Reading[TermRow]:
    if len(entries) > listing.MAX_TERMS:
        raise BadInput(listing.TOO_MANY)
    reading: Reading[TermRow] = Reading([], [])
    for index, entry in enumerate(entries):
        with entry_at(index):
            table = {"text": entry} if isinstance(entry, str) else entry
            values = validated(TermForm, table, "The term").cleaned_data
        reading.entries.append(TermRow(index, **{**values, "synonyms": tuple(values["synonyms"])}))
    return reading


def lacking(study: Study, reading: Reading[TermRow]) -> Reading[TermRow]:
    listed = preview(study, reading).repeats
    return replace(reading, entries=[row for row in reading.entries if row.line not in listed])


def preview(study: Study, reading: Reading[TermRow]) -> Preview:
    """A row that gives a listed term another code or category is no repeat."""
    stored = study.terms.filter(starting=True).values_list("folded", "code", "category")
    listed = {key: labels for key, *labels in stored}

    def is_present(row: TermRow) -> bool:
        if not listed.keys() >= set(map(lists.folded, (row.text, *row.synonyms))):
            return False
        code, category = listed[lists.folded(row.text)]
        return row.code in ("", code) and row.category in ("", category)

    present = {entry.line: None for entry in reading.entries if is_present(entry)}
    return Preview({**present, **dict(reading.duplicates)})


def size(study: Study) -> int:
    return study.terms.filter(starting=True).count()


def form(study: Study, data: Plain | None, initial: Plain) -> forms.Form:
    return forms.Form(data)


def store(job: Job, read: Callable[[], Reading[TermRow]], progress: Progress) -> Plain:
    """One decision, so that it can be undone as one."""
    assert job.study is not None
    if not jobs.plan_of(job):
        reading = read()
        repeats = preview(job.study, reading).repeats
        if not (new := [Listing(*row[1:]) for row in reading.entries if row.line not in repeats]):
            raise BadInput("The study has all of these already.")
        listing.plan(job, new)
    return listing.add_in_steps(job, job.arguments["by"], progress)
