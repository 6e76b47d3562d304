"""Keeping a study's terms, offers and leases in line with the logged decisions about terms."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.studies.answers.asking import live_leases
from crowdsite.studies.answers.questions import with_key
from crowdsite.studies.log import decision_log, many
from crowdsite.studies.models import Decision, Job, Study
from crowdsite.studies.workers import jobs
from mining.analysis import keys
from mining.analysis.term_states import TermState, TermStates, named_in
from mining.design import rekeying
from mining.inputs import vocabulary_of
from mining.models import Term

TOPIC = "terms"
FIELDS = [field.name for field in fields(TermState)]


class _Stored(NamedTuple):
    state: TermState
    origin: Plain


def decide(study: Study, steps: Sequence[Plain], by: str, text: str, mentions: str = "") -> None:
    """Take all of these steps or raise `BadInput`. Steps that change nothing are not logged.

    Call it within `rebuild_after`. `text` is the line in the history, and `mentions` the
    tags of its terms.
    """
    if is_importing(study):
        jobs.check_whole(study)
    with following(study):
        changed = take(study, steps)
    if changed:
        record(study, steps, by, text, mentions)


def is_importing(study: Study) -> bool:
    """No decision can be taken then, since the log would have it on the wrong side of the list."""
    begun = study.jobs.filter(name="import", state__in=(Job.State.WAITING, Job.State.RUNNING))
    return begun.filter(arguments__has_key=jobs.PLAN).exists()


def take(study: Study, steps: Sequence[Plain]) -> list[int]:
    """Change only the terms, and say which. The leases and the log are left to the caller."""
    reached = rekeying.merges_from(ids_in(steps))
    terms, states = _load(Term.objects.filter(pk__in=reached))
    for step in steps:
        states.take(step)
    changed = _store(study, terms, states)
    if not study.is_draft:
        Term.objects.filter(pk__in=changed).update(decided=timezone.now())
    return changed


def record(study: Study, steps: Sequence[Plain], by: str, text: str, mentions: str) -> None:
    subject = str(steps[0]["term"]) if mentions else ""
    entry = Decision(study=study, topic=TOPIC, subject=subject, value=list(steps))
    entry.text, entry.mentions = text, mentions
    decision_log.record(entry, by)


def replay(study: Study) -> None:
    """Call it within `following`."""
    terms, states = _load(study.terms.all())
    for pk, term in terms.items():
        if term.origin:
            # An origin from before there were labels does not name them.
            states[pk] = replace(replace(term.state, code="", category=""), **term.origin)
    for steps in standing(study).values_list("value", flat=True):
        for step in steps:
            # Without an earlier decision, a later one may be one that would have been refused.
            with suppress(BadInput):
                states.take(step)
    _store(study, terms, states)


def standing(study: Study) -> QuerySet[Decision]:
    return study.decisions.filter(topic=TOPIC, undone=False)


def ids_in(steps: Iterable[Plain]) -> set[int]:
    return {id_ for step in steps for id_ in named_in(step)}


@contextmanager
def following(study: Study) -> Iterator[None]:
    """Afterwards, no withdrawn term is on offer, and nobody gets a merged rule a second time."""
    before = vocabulary_of(study)
    yield
    after = vocabulary_of(study)
    moved = {id_ for id_, root in after.roots.items() if before.roots.get(id_, root) != root}
    for offers in asking_about(study.offers.all(), before.shown - after.shown):
        offers.delete()
    for leases in asking_about(live_leases(study), before.approved - (after.approved - moved)):
        leases.update(expires=timezone.now())
    rekeying.follow(study, moved)


def asking_about(rows: QuerySet[Any], terms: set[int]) -> Iterable[QuerySet[Any]]:
    """The leases or offers whose rule has any of these terms, in batches."""
    return with_key(rows, lambda key: not terms.isdisjoint(keys.ids(key))) if terms else ()


def states_of(study: Study) -> TermStates:
    return _load(study.terms.all())[1]


def _load(stored: QuerySet[Term]) -> tuple[dict[int, _Stored], TermStates]:
    rows = list(stored.values_list("pk", "reworded_from", "origin", *FIELDS))
    terms = {pk: _Stored(TermState(*state), origin) for pk, _, origin, *state in rows}
    reworded = {pk: old for pk, old, *_ in rows if old}
    return terms, TermStates({pk: term.state for pk, term in terms.items()}, reworded)


def _store(study: Study, terms: Mapping[int, _Stored], states: TermStates) -> list[int]:
    changed = {
        pk: origin if origin or study.is_draft else vars(before)
        for pk, (before, origin) in terms.items()
        if states[pk] != before
    }
    rows = ((*vars(states[pk]).values(), origin, pk) for pk, origin in changed.items())
    many.update(Term, [*FIELDS, "origin"], rows)
    return list(changed)
