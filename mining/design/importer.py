"""Importing starting terms. See `kinds.design.Importer`."""

from collections.abc import Mapping, Sequence

from crowdsite.files import lists
from crowdsite.files.lists import Reading, TermRow
from crowdsite.simulator import Progress
from crowdsite.studies.log.ledger import changing_design
from crowdsite.studies.models import Job, Study
from crowdsite.studies.workers import jobs
from mining.design.contents import Listing, add_terms

NOUN = "term"
PAGE = "mining:terms"
ROLES: Mapping[str, str] = lists.TERM_ROLES

read = lists.read_terms


def present(study: Study, entries: Sequence[TermRow]) -> set[int]:
    listed = set(study.terms.filter(starting=True).values_list("folded", flat=True))
    return {
        entry.line
        for entry in entries
        if listed.issuperset(map(lists.folded, (entry.text, *entry.synonyms)))
    }


def store(
    job: Job, reading: Reading[TermRow], entries: Sequence[TermRow], progress: Progress
) -> int:
    study = job.study
    assert study is not None
    with changing_design(study):
        listings = [Listing(text, synonyms, role) for _, text, synonyms, role in entries]
        added = add_terms(study, listings, job.arguments["by"])
        jobs.finish(job, {"added": added})
    return added
