"""A mining study's starting terms and rules. See `crowdsite.studies.kinds.Materials`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django import forms
from django.db.models import QuerySet

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.files.lists import MAX_TERM, folded
from crowdsite.studies.fields import LinesField
from crowdsite.studies.models import Answer, Study
from crowdsite.studies.strict import at, entries, validated
from crowdsite.studies.wording import words_of
from mining import keys
from mining.answer_forms import TermField
from mining.log import vocabulary_of
from mining.models import ListedRule, Setup, Term
from mining.setup_form import SetupForm

LISTS: Sequence[str] = ("terms", "rules")
MAX_TERMS = MAX_RULES = 5000
Status = Term.Status


class TermForm(forms.Form):
    text = TermField(max_length=MAX_TERM, label="Term")
    synonyms = LinesField(max_lines=50, max_line=MAX_TERM)
    role = forms.ChoiceField(choices=Term.Role.choices, initial="either")


class RuleForm(forms.Form):
    def __init__(self, data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        for name, label in (("if", "When I…"), ("then", "I…")):
            self.fields[name] = LinesField(max_lines=3, max_line=MAX_TERM, label=label)
            self.fields[name].widget.attrs["rows"] = 2


def setup_form(study: Study, data: Mapping[str, Any] | None = None) -> SetupForm:
    return SetupForm(study, data, getattr(study, "mining", None) or Setup(study=study))


def add_term(study: Study, text: str, synonyms: Sequence[str] = (), role: str = "either") -> Term:
    """List a term. One that participants have typed already is approved by this."""
    term = study.terms.get_or_create(folded=folded(text), defaults={"text": text})[0]
    if term.status == Status.MERGED:
        raise BadInput(f"“{text}” already stands for “{term.root()}”.")
    term.text, term.status, term.role, term.starting = text, Status.APPROVED, role, True
    term.save()
    for synonym in synonyms:
        other, new = study.terms.get_or_create(folded=folded(synonym), defaults={"text": synonym})
        if new or other.status == Status.WAITING:
            other.status, other.merged_into, other.starting = Status.MERGED, term, True
            other.save()
        elif other.root() != term:
            raise BadInput(f"“{synonym}” cannot stand for “{text}”: it is a term already.")
    return term


def add_rule(study: Study, condition: Sequence[str], outcome: Sequence[str]) -> None:
    sides = [[_listed(study, text) for text in side] for side in (condition, outcome)]
    if not all(sides) or set(sides[0]) & set(sides[1]):
        raise BadInput("A rule needs a term on each side, and no term on both.")
    if len({*sides[0], *sides[1]}) > study.mining.max_size:
        raise BadInput(f"This study’s rules have at most {study.mining.max_size} terms.")
    for side, barred in zip(sides, (Term.Role.OUTCOME, Term.Role.CONDITION), strict=True):
        if wrong := [term for term in side if term.role == barred]:
            raise BadInput(f"“{wrong[0]}” is listed only as {barred}.")
    key = keys.encode(*([term.pk for term in side] for side in sides))
    study.listed_rules.get_or_create(purpose=ListedRule.Purpose.GIVEN, key=key)


def _listed(study: Study, text: str) -> Term:
    term = study.terms.filter(folded=folded(text)).first()
    if term and term.root().status == Status.APPROVED:
        return term.root()
    return add_term(study, text)


def remove_term(term: Term) -> None:
    """Only for drafts, where no answer refers to it."""
    for synonym in term.synonyms.all():
        remove_term(synonym)
    term.study.listed_rules.filter(key__contains=term.tag).delete()
    term.delete()


def read(study: Study, document: Plain) -> None:
    for place, entry in entries(document, "terms", MAX_TERMS):
        form = validated(TermForm, {"text": entry} if isinstance(entry, str) else entry, place)
        with at(place):
            if study.terms.filter(folded=folded(form.cleaned_data["text"])).exists():
                raise BadInput(f"“{form.cleaned_data['text']}” is listed twice.")
            add_term(study, **form.cleaned_data)
    for place, entry in entries(document, "rules", MAX_RULES):
        sides = validated(RuleForm, entry, place).cleaned_data
        with at(place):
            add_rule(study, sides["if"], sides["then"])


def write(study: Study) -> Iterator[tuple[str, Plain]]:
    """Only what the researcher listed: participants' own words stay with their study."""
    vocabulary = vocabulary_of(study)
    synonyms: dict[int, list[str]] = {vocabulary.ids[text]: [] for text in vocabulary.starting()}
    for id_, term in vocabulary.terms.items():
        if term["starting"] and term["merged_into"] and id_ in vocabulary.approved:
            synonyms[vocabulary.roots[id_]].append(term["text"])
    for id_, others in synonyms.items():
        term = vocabulary.terms[id_]
        yield "terms", {"text": term["text"], "role": term["role"], "synonyms": others}
    for listed in study.listed_rules.filter(purpose=ListedRule.Purpose.GIVEN):
        rule = vocabulary.rule(keys.decode(listed.key))
        if rule and len(rule.terms) <= study.mining.max_size:
            clash = vocabulary.with_role("outcome").intersection(rule.condition)
            if not clash and vocabulary.with_role("condition").isdisjoint(rule.outcome):
                yield "rules", {"if": list(rule.condition), "then": list(rule.outcome)}


def copy_extras(source: Study, clone: Study) -> None:
    """The study file holds all that a clone needs."""


def obstacles(study: Study) -> list[str]:
    if study.mining.open_share == 0 and study.terms.filter(status=Status.APPROVED).count() < 2:
        return ["Add at least two terms, or allow open questions: there is nothing to ask."]
    return []


def cautions(study: Study) -> list[str]:
    found, approved = [], study.terms.filter(status=Status.APPROVED)
    if not study.mining.approve_after and approved.count() < 2:
        found.append(
            "With no starting terms, people get a few open questions and then finish, until you "
            "approve what they typed. Invite a small group first, or add some terms."
        )
    # The sentence has its own subject, so a term that brings one says it twice.
    lead = words_of(study).parts("rule", condition="", outcome="")[0].split()
    if lead and (term := approved.filter(folded__startswith=f"{folded(lead[-1])} ").first()):
        found.append(
            f"Participants would read “{' '.join(lead)} {term.text}”. "
            f"Leave “{lead[-1]}” out of your terms."
        )
    return found


@contextmanager
def forgetting(study: Study, answers: QuerySet[Answer]) -> Iterator[None]:
    """Their terms go too, unless the researcher listed them or another answer is about them."""
    theirs = list(study.terms.filter(reports__answer__in=answers).values_list("pk", flat=True))
    yield
    while unused := list(
        study.terms.filter(pk__in=theirs, starting=False, reports=None, synonyms=None)
    ):
        for term in unused:
            study.offers.filter(question__contains=term.tag).delete()
            study.leases.filter(question__contains=term.tag).delete()
            study.listed_rules.filter(key__contains=term.tag).delete()
            study.changes.filter(about__contains=term.tag).delete()
            if term.merged_into_id:
                theirs.append(term.merged_into_id)
            term.delete()
