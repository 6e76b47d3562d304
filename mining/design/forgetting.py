"""Erasing the terms that only an erased person's answers had brought."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import F, QuerySet

from crowdsite.analysis import Plain
from crowdsite.studies.log.ledger import log_change
from crowdsite.studies.models import Answer, Lease, Study
from crowdsite.studies.workers import dispatch, scrubbing
from mining.analysis import keys
from mining.analysis.term_states import named_in
from mining.design import term_log
from mining.models import Confirmation, ListedRule, Term


@contextmanager
def forgetting(study: Study, answers: QuerySet[Answer]) -> Iterator[None]:
    """Their terms go too, unless the researcher listed them or another answer is about them."""
    theirs = set(study.terms.filter(reports__answer__in=answers).values_list("pk", flat=True))
    if answers.filter(purpose=Lease.Purpose.CONFIRM).exists():
        Confirmation.objects.filter(study=study, ended=True).update(erased=F("erased") + 1)
    study.jobs.filter(name="thresholds").delete()  # They hold estimates from these answers.
    yield
    unused = study.terms.filter(starting=False, reports=None, synonyms=None)
    with term_log.following(study):
        any_went = False
        while True:
            # A researcher's new wording of their term may hold their words too.
            theirs |= set(study.terms.filter(reworded_from__in=theirs).values_list("pk", flat=True))
            if (term := unused.filter(pk__in=theirs).first()) is None:
                break
            theirs |= {term.merged_into_id or term.pk}
            _erase(term)
            any_went = True
        if any_went:
            term_log.replay(study)


def erase_orphans(study: Study, terms: QuerySet[Term]) -> None:
    if orphans := list(terms):
        with term_log.following(study):
            for term in orphans:
                _erase(term)
            term_log.replay(study)
        dispatch.send(dispatch.JOB, scrubbing.order().pk)


def _erase(term: Term) -> None:
    study = term.study
    for rule in term.listed_rules():
        _move_or_drop(rule, term)
    for rows in (study.offers.all(), study.leases.all()):
        for some in term_log.asking_about(rows, {term.pk}):
            some.delete()
    study.changes.filter(mentions__contains=term.tag).delete()
    study.decisions.filter(mentions__contains=term.tag).exclude(topic=term_log.TOPIC).delete()
    _rewrite_decisions(term)
    for other in study.terms.filter(origin__merged_into=term.pk):
        other.origin |= {"status": Term.Status.WAITING, "merged_into": None, "role": other.role}
        other.save(update_fields=["origin"])
    term.delete()


def _move_or_drop(rule: ListedRule, term: Term) -> None:
    """A listed rule goes on in the wording that the term counts as, if there is one."""
    study, heir = rule.study, term.merged_into_id
    if heir and heir not in keys.ids(rule.key):
        sides = (
            [heir if id_ == term.pk else id_ for id_ in side] for side in keys.decode(rule.key)
        )
        key = keys.encode(*sides)
        if not study.listed_rules.filter(purpose=rule.purpose, key=key).exists():
            ListedRule.objects.filter(pk=rule.pk).update(key=key)
            return
    rule.delete()
    is_frozen = rule.purpose == ListedRule.Purpose.FROZEN
    Confirmation.objects.filter(study=study).update(lost_rules=F("lost_rules") + int(is_frozen))
    which = "frozen" if is_frozen else "listed"
    log_change(study, "", f"Removed a {which} rule, since only an erased person had used its term.")


def _rewrite_decisions(term: Term) -> None:
    """The log loses the term. A merge of it still approves the term that it was merged into."""
    for decision in term.study.decisions.filter(topic=term_log.TOPIC):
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
