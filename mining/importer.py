"""Importing starting terms. See `crowdsite.studies.importing.Importer`."""

from collections.abc import Mapping, Sequence

from crowdsite.files import lists
from crowdsite.files.errors import BadInput
from crowdsite.phrasing import counted
from crowdsite.simulator import Progress
from crowdsite.studies.ledger import log_change, revising
from crowdsite.studies.models import Job, Study
from mining.materials import MAX_TERMS, add_term

NOUN = "term"
PAGE = "mining:terms"
ROLES: Mapping[str, str] = lists.TERM_ROLES

read = lists.read_terms


def present(study: Study, entries: Sequence[lists.TermRow]) -> set[int]:
    listed = set(study.terms.filter(starting=True).values_list("folded", flat=True))
    return {
        entry.line
        for entry in entries
        if listed.issuperset(map(lists.folded, (entry.text, *entry.synonyms)))
    }


def store(
    job: Job,
    reading: lists.Reading[lists.TermRow],
    entries: Sequence[lists.TermRow],
    progress: Progress,
) -> int:
    study = job.study
    assert study is not None
    with revising(study):
        listed = study.terms.filter(starting=True, merged_into=None)
        before = listed.count()
        if before + len(entries) > MAX_TERMS:
            raise BadInput(f"A study can have at most {MAX_TERMS:,} starting terms.")
        for line, text, synonyms, role in entries:
            try:
                add_term(study, text, synonyms, role)
            except BadInput as error:
                raise BadInput(f"Row {line}: {error} Nothing was imported.") from error
        added = listed.count() - before
        log_change(study, job.arguments["by"], f"Added {counted(added, 'starting term')}.")
    return added
