"""Listing a researcher's terms: a few at once, or thousands in steps."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.files.lists import folded
from crowdsite.phrasing import counted
from crowdsite.simulator import Progress
from crowdsite.studies.design.validation import validated
from crowdsite.studies.log import many
from crowdsite.studies.log.ledger import changing_design, locked
from crowdsite.studies.log.steps import Steps
from crowdsite.studies.models import Job, Ledger, Study
from crowdsite.studies.workers import jobs
from mining.analysis import keys
from mining.analysis.term_states import LABELS, TermState
from mining.design import moderation, rekeying, term_log
from mining.design.forms import TermForm
from mining.models import Term

MAX_TERMS = 5000
MAX_WORDINGS = 50_000
TOO_MANY = f"A study can have at most {MAX_TERMS:,} starting terms."
Status, EITHER = Term.Status, Term.Role.EITHER


class Listing(NamedTuple):
    text: str
    synonyms: Sequence[str] = ()
    role: str = "either"
    code: str = ""
    category: str = ""


def add_term(study: Study, values: Plain, by: str) -> None:
    """As in the study file. It must not seem to change a term that it leaves as it is."""
    listing = Listing(**validated(TermForm, values, "The term").cleaned_data)
    with changing_design(study):
        listed = study.terms.filter(starting=True, status=Status.APPROVED)
        term = listed.filter(folded=folded(listing.text)).first()
        if term and not listing.synonyms:
            raise BadInput(f"“{term}” is listed already. Change it in the list.")
        add_terms(study, [listing], by)


def add_terms(study: Study, listings: Sequence[Listing], by: str = "") -> int:
    """List all or none, and say how many are new. It approves those that were typed already.

    Call it within `changing_design`. It is one transaction, so a long list needs `add_in_steps`.
    """
    listed = study.terms.filter(starting=True, status=Status.APPROVED)
    before, steps = listed.count(), list(_worded_steps(listings))
    steps = _with_ids(steps, _ids_of(study, steps))
    term_log.decide(study, steps, by, *_line(listings, steps))
    if (after := listed.count()) > MAX_TERMS:
        raise BadInput(TOO_MANY)
    return after - before


def plan(job: Job, listings: Sequence[Listing]) -> None:
    """Refuse the list, or commit the job to `add_in_steps`. The trial holds no lock."""
    study = job.study
    assert study is not None
    while not jobs.plan_of(job):
        epoch, added = _epoch(study), _try_out(study, listings)
        with locked(study) as ledger:
            if jobs.changing(study):
                raise jobs.NotYet
            if ledger.epoch == epoch:
                jobs.commit(job, listings=listings, added=added)


def add_in_steps(job: Job, by: str, progress: Progress) -> Plain:
    """Carry out the job's plan. Each step can be taken again, and the last logs one decision."""
    study, planned = job.study, jobs.plan_of(job)
    assert study is not None and planned is not None
    listings, result = [Listing(*row) for row in planned["listings"]], {"added": planned["added"]}
    worded = list(_worded_steps(listings))
    study.refresh_from_db()  # It may have been launched before the job committed.
    while True:
        epoch, steps = _epoch(study), Steps(study, progress)
        steps.run(worded, partial(_take, study), share=0.9)
        ids = dict(study.terms.values_list("folded", "pk"))
        taken = _with_ids(worded, ids)
        synonyms = {step["term"] for step in taken if step["do"] == "synonym"}
        rekeying.in_steps(study, synonyms, steps, share=0.1)
        with changing_design(study):
            # An erasure replays the log, which takes back the steps that are not yet in it.
            if _epoch(study) == epoch:
                term_log.record(study, taken, by, *_line(listings, taken))
                jobs.finish(job, result)
                moderation.approve_if_common(study)
                return result


def store_in_new_study(study: Study, listings: Sequence[Listing]) -> None:
    """None of its wordings is taken, and nothing is logged."""
    rows, heads = {}, {}
    for text, synonyms, *rest in listings:
        head = folded(text)
        rows[head] = (text, head, Status.APPROVED, True, *rest)
        for each in synonyms:
            if (key := folded(each)) not in rows:
                rows[key], heads[key] = (each, key, Status.MERGED, True, EITHER, "", ""), head
    _insert(study, rows.values())
    if heads:
        ids = dict(study.terms.filter(folded__in=rows).values_list("folded", "pk"))
        many.update(Term, ["merged_into"], ((ids[head], ids[key]) for key, head in heads.items()))


def _epoch(study: Study) -> int:
    return Ledger.objects.get(study=study).epoch


def _try_out(study: Study, listings: Sequence[Listing]) -> int:
    """How many terms the list would add. It raises `BadInput` where `add_terms` would."""
    steps = list(_worded_steps(listings))
    if len(steps) > MAX_WORDINGS:
        raise BadInput(f"A list can have at most {MAX_WORDINGS:,} terms and synonyms together.")
    states, unused = term_log.states_of(study), count(-1, -1)
    ids = {folded(state.text): pk for pk, state in states.items()}
    for key, text in _wordings(steps).items():
        if key not in ids:
            ids[key] = next(unused)
            states[ids[key]] = TermState(text, Status.WAITING, None, EITHER, starting=False)

    def listed() -> int:
        return sum(each.starting and each.status == Status.APPROVED for each in states.values())

    before = listed()
    for step in _with_ids(steps, ids):
        states.take(step)
    if (after := listed()) > MAX_TERMS:
        raise BadInput(TOO_MANY)
    return after - before


def _take(study: Study, steps: Sequence[Plain]) -> None:
    term_log.take(study, _with_ids(steps, _ids_of(study, steps)))


def _worded_steps(listings: Iterable[Listing]) -> Iterator[Plain]:
    """As the log holds them, but with wordings in place of ids."""
    for each in listings:
        labels = {name: text for name in LABELS if (text := getattr(each, name))}
        yield {"do": "list", "term": each.text, "text": each.text, "role": each.role, **labels}
        yield from ({"do": "synonym", "term": text, "into": each.text} for text in each.synonyms)


def _wordings(steps: Sequence[Plain]) -> dict[str, str]:
    """Each in its first spelling."""
    texts = [step[name] for step in steps for name in ("term", "into") if name in step]
    spelled = {folded(text): text for text in reversed(texts)}
    return {key: spelled[key] for key in map(folded, texts)}


def _with_ids(steps: Iterable[Plain], ids: Mapping[str, int]) -> list[Plain]:
    """A step goes if its term has just been erased."""
    named = (
        {**step, **{name: ids.get(folded(step[name])) for name in ("term", "into") if name in step}}
        for step in steps
    )
    return [step for step in named if None not in step.values()]


def _ids_of(study: Study, steps: Sequence[Plain]) -> dict[str, int]:
    """A wording that is new to the study is stored, as waiting."""
    wordings = _wordings(steps)
    stored = study.terms.filter(folded__in=wordings).values_list("folded", "pk")
    known = dict(stored.all())
    new = ((text, key) for key, text in wordings.items() if key not in known)
    _insert(study, ((*row, Status.WAITING, False, EITHER, "", "") for row in new))
    return dict(stored)


def _insert(study: Study, rows: Iterable[Sequence[object]]) -> None:
    names = ("study", "origin", "text", "folded", "status", "starting", "role", *LABELS)
    many.insert(Term, names, ((study.pk, {}, *row) for row in rows))


def _line(listings: Sequence[Listing], steps: Sequence[Plain]) -> tuple[str, str]:
    """For the history, with the tags of the terms that it names."""
    if len(listings) != 1:
        return f"Listed {counted(len(listings), 'starting term')}.", ""
    also = "".join(f", or “{each}”" for each in listings[0].synonyms)
    return f"Listed “{listings[0].text}”{also}.", "".join(map(keys.tag, term_log.ids_in(steps)))
