"""Keeping a study's terms, offers and leases in line with the logged decisions about terms."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet
from django.utils import timezone

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.studies.answers.asking import live_leases
from crowdsite.studies.answers.questions import with_key
from crowdsite.studies.log import decision_log, many
from crowdsite.studies.models import Decision, Lease, Study
from mining.analysis import keys
from mining.analysis.term_states import TermState, TermStates, named_in
from mining.analysis.vocabulary import Vocabulary
from mining.inputs import vocabulary_of
from mining.models import Report, Term

TOPIC = "terms"
FIELDS = [field.name for field in fields(TermState)]
BATCH = 1000


class _Stored(NamedTuple):
    state: TermState
    origin: Plain


def decide(study: Study, steps: Sequence[Plain], by: str, text: str, mentions: str = "") -> None:
    """Take all of these steps or raise `BadInput`. Steps that change nothing are not logged.

    Call it within `rebuild_after`. `text` is the line in the history, and `mentions` the
    tags of its terms.
    """
    with following(study):
        terms, states = _load(study)
        for step in steps:
            states.take(step)
        if not (changed := _store(study, terms, states)):
            return
    if not study.is_draft:
        for start in range(0, len(changed), BATCH):
            some = Term.objects.filter(pk__in=changed[start : start + BATCH])
            some.update(decided=timezone.now())
    subject = str(steps[0]["term"]) if mentions else ""
    entry = Decision(study=study, topic=TOPIC, subject=subject, value=list(steps))
    entry.text, entry.mentions = text, mentions
    decision_log.record(entry, by)


def replay(study: Study) -> None:
    """Call it within `following`."""
    terms, states = _load(study)
    for pk, term in terms.items():
        if term.origin:
            states[pk] = replace(term.state, **term.origin)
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
    _rekey(study, moved, after)


def asking_about(rows: QuerySet[Any], terms: set[int]) -> Iterable[QuerySet[Any]]:
    """The leases or offers whose rule has any of these terms, in batches."""
    return with_key(rows, lambda key: not terms.isdisjoint(keys.ids(key))) if terms else ()


def unanswered(study: Study) -> QuerySet[Lease]:
    """The leases that have no report by which to find them. An index spares reading the others."""
    return study.leases.filter(outcome__in=("", Lease.Outcome.SKIPPED, Lease.Outcome.UNDONE))


def _load(study: Study) -> tuple[dict[int, _Stored], TermStates]:
    rows = list(study.terms.values_list("pk", "reworded_from", "origin", *FIELDS))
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


def _rekey(study: Study, moved: set[int], vocabulary: Vocabulary) -> None:
    """A confirmation's questions keep the keys that they were frozen with."""
    said, ids = dict[int, str](), sorted(moved)
    for start in range(0, len(ids), BATCH):
        reports = Report.objects.filter(terms__in=ids[start : start + BATCH])
        reports = reports.filter(Q(volunteered=True) | Q(answer__purpose=Lease.Purpose.QUESTION))
        said.update(reports.values_list("answer__lease", "rule"))
    for some in asking_about(unanswered(study).filter(purpose=Lease.Purpose.QUESTION), moved):
        said.update(some.values_list("pk", "question"))
    merged = {key: keys.encode(*vocabulary.merged(keys.decode(key))) for key in set(said.values())}
    many.update(Lease, ["merged_question"], ((merged[said[pk]], pk) for pk in sorted(said)))
