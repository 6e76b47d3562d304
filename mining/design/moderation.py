"""Deciding what participants' terms count as. Every decision can be undone."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.files.lists import MAX_TERM, folded
from crowdsite.studies.design.validation import validated
from crowdsite.studies.log import decision_log, many
from crowdsite.studies.log.ledger import changing_design
from crowdsite.studies.models import Decision, Lease, Study
from mining.analysis import keys
from mining.design import forgetting, rekeying, term_log
from mining.design.forms import LabelsForm, TermField
from mining.models import Report, Term

Status = Term.Status


def term_for(study: Study, text: str) -> Term:
    """The term with this wording, in any case. A new one waits for approval."""
    return study.terms.get_or_create(folded=folded(text), defaults={"text": text})[0]


def with_people(terms: QuerySet[Term]) -> QuerySet[Any]:
    """`people` is how many have typed each term, and are not left out."""
    typed = Q(
        reports__volunteered=True,
        reports__answer__undone=False,
        reports__answer__participant__left_out=False,
    )
    return terms.annotate(people=Count("reports__answer__participant", typed, distinct=True))


def queue(study: Study) -> QuerySet[Any]:
    waiting = with_people(study.terms.filter(status=Status.WAITING))
    return waiting.filter(Q(people__gt=0) | Q(decided__isnull=False)).order_by("-people", "pk")


def approve(term: Term, by: str, also: Sequence[Term] = ()) -> None:
    """The terms in `also` are merged into it, in the same decision."""
    line = f"Approved “{term}”" + (f", and counted {_named(also)} as that." if also else ".")
    _decide(term, {"do": "approve"}, by, line, also, _merges(also, term))


def approve_if_common(study: Study, terms: Iterable[int] | None = None) -> None:
    """Where a researcher has taken an approval back, the term goes on waiting."""
    if not (people := study.mining.approve_after):
        return
    waiting = study.terms.filter(status=Status.WAITING)
    waiting = waiting if terms is None else waiting.filter(pk__in=list(terms))
    for term in with_people(waiting).filter(people__gte=people):
        if term_log.is_importing(study):
            return  # The import comes back to them at its end.
        undone = study.decisions.filter(topic=term_log.TOPIC, subject=str(term.pk), undone=True)
        if not any(each.value[0]["do"] in ("approve", "become") for each in undone):
            approve(term, by="")


def reject(term: Term, by: str, also: Sequence[Term] = ()) -> None:
    steps = [{"do": "reject", "term": each.pk} for each in also]
    _decide(term, {"do": "reject"}, by, f"Rejected {_named([term, *also])}.", also, steps)


def set_labels(term: Term, values: Plain, by: str) -> None:
    """Its code and its category. One that is left out is emptied."""
    labels = validated(LabelsForm, values, "The term").cleaned_data
    shown = {name: f"“{text}”" if text else "none" for name, text in labels.items()}
    line = f"Set the code of “{term}” to {shown['code']}, and its category to {shown['category']}."
    _decide(term, {"do": "label", **labels}, by, line)


def set_role(term: Term, role: str, by: str) -> None:
    if role not in Term.Role.values:
        raise BadInput("The role must be condition, outcome or either.")
    _decide(term, {"do": "role", "role": role}, by, f"Set the role of “{term}” to {role}.")


def count_as(term: Term, text: str, by: str, also: Sequence[Term] = ()) -> None:
    """Merge it, and those in `also`, into the term with this wording. A new one rewords it."""
    if not 0 < len(text := TermField().to_python(text)) <= MAX_TERM:
        raise BadInput(f"Give a wording of 1 to {MAX_TERM} characters.")
    if folded(text) == term.folded:
        line = f"Approved {_named([term, *also])} as “{text}”."
        _decide(term, {"do": "approve", "text": text}, by, line, also, _merges(also, term))
        return
    with changing_design(term.study):
        is_taken = term.study.terms.filter(folded=folded(text)).exists
        if term.study.is_draft and not also and not is_taken():
            Term.objects.filter(pk=term.pk).update(text=text, folded=folded(text), vector=None)
            return
        as_synonym = {"status": Status.MERGED, "merged_into": term, "reworded_from": term}
        target, is_new = term.study.terms.get_or_create(
            folded=folded(text), defaults={"text": text, **as_synonym}
        )
        shown = target if is_new or target.root() == term else target.root()
        also = [each for each in also if each != target]
        line = f"{'Reworded' if is_new else 'Counted'} {_named([term, *also])} as “{shown}”."
        step, others = {"do": "merge", "into": target.pk}, [*also, target, shown]
        _decide(term, step, by, line, others, _merges(also, target))


def _named(terms: Sequence[Term]) -> str:
    return ", ".join(f"“{term}”" for term in terms)


def _merges(terms: Sequence[Term], into: Term) -> list[Plain]:
    return [{"do": "merge", "term": term.pk, "into": into.pk} for term in terms]


def _decide(
    term: Term,
    step: Plain,
    by: str,
    text: str,
    others: Sequence[Term] = (),
    further: Sequence[Plain] = (),
) -> None:
    with changing_design(term.study):
        mentions = "".join(each.tag for each in (term, *others))
        term_log.decide(term.study, [{**step, "term": term.pk}, *further], by, text, mentions)


def _take_back(decision: Decision) -> None:
    study, named = decision.study, term_log.ids_in(decision.value)
    with term_log.following(study):
        term_log.replay(study)
    _drop_unused(study, named)
    approve_if_common(study, named)


def _drop_unused(study: Study, named: set[int]) -> None:
    """A wording that only undone decisions had brought or kept is free again."""
    decisions = list(study.decisions.filter(topic=term_log.TOPIC))
    steps = [step for decision in decisions for step in decision.value]
    listed = term_log.ids_in(step for step in steps if step["do"] in ("list", "synonym"))
    is_reported = Exists(Report.terms.through.objects.filter(term=OuterRef("pk")))
    unused = study.terms.filter(~is_reported, starting=False, synonyms=None)
    # Neither typed nor a researcher's: it has outlived its erased author, as another's wording.
    forgetting.erase_orphans(study, unused.filter(pk__in=named - listed, reworded_from=None))

    in_use = term_log.ids_in(step for each in decisions if not each.undone for step in each.value)
    asked = rekeying.unanswered(study).exclude(purpose=Lease.Purpose.ATTENTION)
    for key in chain(
        asked.values_list("question", flat=True).distinct(),
        study.listed_rules.values_list("key", flat=True),
        study.decisions.filter(topic="rules").values_list("subject", flat=True),
    ):
        in_use.update(keys.ids(key))
    spare = unused.filter(rewordings=None).exclude(status=Status.APPROVED)
    while doomed := [
        pk
        for pk, reworded_from in spare.values_list("pk", "reworded_from")
        if pk not in in_use and (reworded_from or pk in listed)
    ]:
        many.delete(Term, doomed)


decision_log.TAKE_BACK[term_log.TOPIC] = _take_back
