"""Deciding what participants' terms count as. Every decision can be undone."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from rapidfuzz import fuzz, process

from crowdsite.files.errors import BadInput
from crowdsite.files.lists import folded
from crowdsite.studies.asking import live_leases
from crowdsite.studies.ledger import log_change, revising
from crowdsite.studies.models import Lease, Study
from mining import keys
from mining.log import vocabulary_of
from mining.models import Report, Term
from mining.vocabulary import Vocabulary

Status = Term.Status
NEAR = 70
"""How alike two terms must be, out of 100, for a merge to be suggested."""


def term_for(study: Study, text: str) -> Term:
    """The term with this wording, in any case. A new one waits for approval."""
    return study.terms.get_or_create(folded=folded(text), defaults={"text": text})[0]


def with_people(terms: QuerySet[Term]) -> QuerySet[Any]:
    """`people` is how many have typed each term, in answers that count."""
    typed = Q(
        reports__volunteered=True,
        reports__answer__undone=False,
        reports__answer__participant__left_out=False,
    )
    return terms.annotate(people=Count("reports__answer__participant", typed, distinct=True))


def queue(study: Study) -> QuerySet[Any]:
    waiting = with_people(study.terms.filter(status=Status.WAITING))
    return waiting.filter(Q(people__gt=0) | Q(decided__isnull=False)).order_by("-people", "pk")


def near_duplicates(term: Term, approved: dict[int, str]) -> list[str]:
    found = process.extract(
        term.text, approved, scorer=fuzz.token_set_ratio, processor=folded, score_cutoff=NEAR
    )
    return [text for text, _, pk in found if pk != term.pk][:3]


def approve(term: Term, by: str) -> None:
    with _deciding(term, by, "Approved “{term}”."):
        term.status, term.merged_into = Status.APPROVED, None


def approve_if_common(study: Study, terms: Iterable[Term], people: int) -> None:
    undecided = [term.pk for term in terms if term.status == Status.WAITING and not term.decided]
    for term in with_people(study.terms.filter(pk__in=undecided)).filter(people__gte=people):
        approve(term, by="")


def reject(term: Term, by: str) -> None:
    with _deciding(term, by, "Rejected “{term}”."):
        term.status, term.merged_into = Status.REJECTED, None


def count_as(term: Term, text: str, by: str) -> None:
    """Merge it into the term with this wording. If there is none yet, that rewords it."""
    with _deciding(term, by, "Counted “{term}” as “{target}”."):
        if folded(text) == term.folded:
            term.text, term.status, term.merged_into = text, Status.APPROVED, None
            return
        target, made = term.study.terms.get_or_create(
            folded=folded(text),
            defaults={"text": text, "status": Status.APPROVED, "role": term.role},
        )
        term.before["made"] = made
        _check_no_circle(term, target)
        if target.root().status == Status.REJECTED:
            raise BadInput(f"“{target.root()}” is rejected. Undo that first.")
        if target.root().status == Status.WAITING:
            approve(target.root(), by)
        term.status, term.merged_into = Status.MERGED, target.root()


def undo(term: Term, by: str) -> None:
    study = term.study
    with _changing(study):
        term.refresh_from_db()
        if not term.before:
            return
        before, target = term.before, term.merged_into
        earlier = study.terms.filter(pk=before["merged_into"]).first()
        if earlier:
            _check_no_circle(term, earlier)
        lost = before["status"] == Status.MERGED and earlier is None
        term.text, term.merged_into, term.before = before["text"], earlier, {}
        term.status = Status.WAITING if lost else before["status"]
        term.save()
        log_change(study, by, f"Undid the decision on “{term}”.", term.tag)
        # A rewording's own term goes too, unless people have answered about it since.
        if (
            target
            and before.get("made")
            and not (target.reports.exists() or target.synonyms.exists())
        ):
            target.status = Status.WAITING
            target.save()


def set_role(term: Term, role: str, by: str) -> None:
    with revising(term.study):
        Term.objects.filter(pk=term.pk).update(role=role)
        log_change(term.study, by, f"Set the role of “{term}” to {role}.", term.tag)


def _check_no_circle(term: Term, target: Term | None) -> None:
    while target is not None:
        if target.pk == term.pk:
            raise BadInput(f"That wording already counts as “{term}”. Undo that first.")
        target = target.merged_into


@contextmanager
def _deciding(term: Term, by: str, text: str) -> Iterator[None]:
    with _changing(term.study):
        term.refresh_from_db()
        was = {"text": term.text, "status": term.status, "merged_into": term.merged_into_id}
        term.before = dict(was)
        yield
        if tuple(was.values()) == (term.text, term.status, term.merged_into_id):
            return  # A double click must not cost the first click its undo.
        term.decided = timezone.now()
        term.save()
        target = term.merged_into or term
        log_change(
            term.study, by, text.format(term=was["text"], target=target), term.tag + target.tag
        )


@contextmanager
def _changing(study: Study) -> Iterator[None]:
    """Afterwards, no withdrawn term is on offer, and nobody gets a merged rule a second time."""
    with revising(study):
        before = vocabulary_of(study)
        yield
        after = vocabulary_of(study)
        for id_ in _shown(before) - _shown(after):
            study.offers.filter(question__contains=keys.tag(id_)).delete()
            live_leases(study).filter(question__contains=keys.tag(id_)).update(
                expires=timezone.now()
            )
        moved = [id_ for id_, root in before.roots.items() if after.roots[id_] != root]
        _rekey(study, moved, after)


def _shown(vocabulary: Vocabulary) -> set[int]:
    return {vocabulary.roots[id_] for id_ in vocabulary.approved}


def _rekey(study: Study, moved: list[int], vocabulary: Vocabulary) -> None:
    """A confirmation's questions stay as they were frozen."""
    reports = Report.objects.filter(terms__in=moved, answer__purpose=Lease.Purpose.QUESTION)
    said = dict(reports.values_list("answer__lease", "rule"))
    for id_ in moved:
        asked = study.leases.filter(
            question__contains=keys.tag(id_), purpose=Lease.Purpose.QUESTION
        )
        said.update(asked.values_list("pk", "question"))
    leases = [
        Lease(pk=pk, about=keys.encode(*vocabulary.merged(keys.decode(key))))
        for pk, key in said.items()
    ]
    Lease.objects.bulk_update(leases, ["about"], batch_size=200)
