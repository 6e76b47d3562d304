"""Erasing the terms that only an erased person's answers had brought."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db.models import Exists, F, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast

from crowdsite.analysis import Plain
from crowdsite.studies.log.ledger import log_change
from crowdsite.studies.models import Answer, Lease, Study
from crowdsite.studies.workers import dispatch, scrubbing
from mining.analysis import keys
from mining.analysis.term_states import named_in
from mining.design import rekeying, term_log
from mining.models import Confirmation, ListedRule, Report, Term


@contextmanager
def forgetting(study: Study, answers: QuerySet[Answer]) -> Iterator[None]:
    """Their terms go too, unless the researcher listed them or another answer is about them."""
    theirs = set(Term.objects.filter(reports__answer__in=answers).values_list("pk", flat=True))
    if answers.filter(purpose=Lease.Purpose.CONFIRM).exists():
        Confirmation.objects.filter(study=study, ended=True).update(erased=F("erased") + 1)
    study.jobs.filter(name="thresholds").delete()  # They hold estimates from these answers.
    yield
    unused = Term.objects.filter(
        ~Exists(Report.terms.through.objects.filter(term=OuterRef("pk"))),
        starting=False,
        synonyms=None,
    )

    def next_unused() -> Term | None:
        # A researcher's new wording of their term may hold their words too.
        theirs.update(Term.objects.filter(reworded_from__in=theirs).values_list("pk", flat=True))
        return unused.filter(pk__in=theirs).first()

    def one_by_one() -> Iterator[Term]:
        while term := next_unused():
            theirs.add(term.merged_into_id or term.pk)
            yield term

    if next_unused():
        _erase_all(study, one_by_one())


def erase_orphans(study: Study, terms: QuerySet[Term]) -> None:
    if orphans := list(terms):
        _erase_all(study, orphans)
        dispatch.send(dispatch.JOB, scrubbing.order().pk)


def _erase_all(study: Study, terms: Iterable[Term]) -> None:
    """No answer is about them any more."""
    with term_log.following(study):
        gone = set()
        for term in terms:
            gone.add(term.pk)
            term.study = study
            _erase(term)
        for rows in (study.offers.all(), rekeying.unanswered(study)):
            for some in term_log.asking_about(rows, gone):
                some.delete()
        for other in study.terms.filter(origin__merged_into__in=list(gone)):
            other.origin |= {"status": Term.Status.WAITING, "merged_into": None, "role": other.role}
            other.save(update_fields=["origin"])
        term_log.replay(study)


def _erase(term: Term) -> None:
    study = term.study
    for rule in term.listed_rules():
        _move_or_drop(rule, term)
    study.changes.filter(mentions__contains=term.tag).delete()
    study.decisions.filter(mentions__contains=term.tag).exclude(topic=term_log.TOPIC).delete()
    _rewrite_decisions(term)
    term.delete()


def _move_or_drop(rule: ListedRule, term: Term) -> None:
    """A listed rule goes on in the wording that the term counts as, if there is one."""
    study, heir = rule.study, term.merged_into_id
    if heir and heir not in keys.ids(rule.key):
        sides = (
            [heir if id_ == term.pk else id_ for id_ in side] for side in keys.decode(rule.key)
        )
        key = keys.encode(*sides)
        if not study.listed_rules.filter(purpose=rule.purpose, key=key, wave=rule.wave).exists():
            ListedRule.objects.filter(pk=rule.pk).update(key=key)
            return
    rule.delete()
    is_frozen = rule.purpose == ListedRule.Purpose.FROZEN
    Confirmation.objects.filter(study=study).update(lost_rules=F("lost_rules") + int(is_frozen))
    which = "frozen" if is_frozen else "listed"
    log_change(study, "", f"Removed a {which} rule, since only an erased person had used its term.")


def _rewrite_decisions(term: Term) -> None:
    """The log loses the term. A merge of it still approves the term that it was merged into."""
    logged = term.study.decisions.filter(topic=term_log.TOPIC).alias(raw=Cast("value", TextField()))
    # A decision can list thousands of terms, so only those are read that may name this one.
    for decision in logged.filter(Q(raw__contains=str(term.pk)) | Q(mentions__contains=term.tag)):
        if term.pk not in term_log.ids_in(decision.value) and term.tag not in decision.mentions:
            continue
        steps = [kept for step in decision.value if (kept := _without(step, term.pk))]
        if decision.undone or not steps:
            decision.delete()
            continue
        decision.value = steps
        if term.tag in decision.mentions:
            first = Term.objects.get(pk=steps[0]["term"])
            decision.subject = str(first.pk)
            decision.text = f"Decided on “{first}”, along with a term that has been erased."
            decision.mentions = first.tag
        decision.save()


def _without(step: Plain, erased: int) -> Plain | None:
    if erased not in named_in(step):
        return step
    is_merge = step["do"] == "merge" and step["into"] != erased
    return {"do": "admit", "term": step["into"]} if is_merge else None
