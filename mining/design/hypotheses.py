"""The rules that a researcher lists, and how many people each is put to."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.files.lists import folded
from crowdsite.studies.design.validation import at, validated
from crowdsite.studies.log.decision_log import LastWord
from crowdsite.studies.log.ledger import changing_design
from crowdsite.studies.models import Study
from mining.analysis import keys, own_answers, table
from mining.analysis.values import When
from mining.analysis.vocabulary import Vocabulary
from mining.design.forms import HypothesisForm, PeopleForm
from mining.design.listing import Listing, add_terms
from mining.engine.design import EVERYONE
from mining.models import ListedRule, Term

Status, Purpose = Term.Status, ListedRule.Purpose


def add_rule(study: Study, values: Plain, by: str) -> None:
    with changing_design(study):
        _add_rule(study, validated(HypothesisForm, values, "The rule").cleaned_data, by)


def _add_rule(study: Study, texts: Plain, by: str = "") -> None:
    sides = [[_listed(study, text, by) for text in texts[side]] for side in ("if", "then")]
    if not all(sides) or set(sides[0]) & set(sides[1]):
        raise BadInput("A rule needs a term on each side, and no term on both.")
    if len({*sides[0], *sides[1]}) > study.mining.max_size:
        raise BadInput(f"This study’s rules have at most {study.mining.max_size} terms.")
    for side, barred in zip(sides, (Term.Role.OUTCOME, Term.Role.CONDITION), strict=True):
        if wrong := [term for term in side if term.role == barred]:
            raise BadInput(f"“{wrong[0]}” is listed only as {barred}.")
    key = keys.encode(*([term.pk for term in side] for side in sides))
    when = When.BEFORE if study.is_draft else When.AFTER
    rule = _hypotheses(study).filter(key=key).first()
    rule = rule or study.listed_rules.create(purpose=Purpose.REMOVED, key=key, listed=when)
    if rule.purpose == Purpose.REMOVED:
        GIVEN.decide(study, key, (None, rule.pk), by, f"Added the rule {_name(rule)}.", key)
    if texts["people"]:
        _put_to(rule, texts["people"], by)


def put_to(rule: ListedRule, values: Plain, by: str) -> None:
    with changing_design(rule.study):
        rule.refresh_from_db()
        _put_to(rule, validated(PeopleForm, values, "The rule").cleaned_data["people"], by)


def _put_to(rule: ListedRule, given: int | str, by: str) -> None:
    people = EVERYONE if given == "everyone" else int(given or 0)
    whom = own_answers.put_to(people) or "as many as it needs"
    text = f"Set the rule {_name(rule)} to be put to {whom}."
    PUT_TO.decide(rule.study, rule.key, (rule.people, people), by, text, rule.key)
    if people == EVERYONE and not rule.study.is_draft and (why := overfull(rule.study)):
        raise BadInput(why)


def overfull(study: Study) -> str:
    to_all = study.listed_rules.filter(purpose=Purpose.GIVEN, people=EVERYONE).count()
    if to_all <= (room := study.questions - study.attention_checks):
        return ""
    return (
        f"{to_all} hypotheses are for everyone, and a sitting has room for {room}. "
        "Lengthen the sitting, or put some to a number of people."
    )


def drop_rule(rule: ListedRule, by: str) -> None:
    with changing_design(rule.study):
        text = f"Removed the rule {_name(rule)}."
        GIVEN.decide(rule.study, rule.key, (rule.pk, None), by, text, rule.key)


def _name(rule: ListedRule) -> str:
    texts = dict(Term.objects.filter(pk__in=keys.ids(rule.key)).values_list("pk", "text"))
    return f"“{table.name(*keys.worded(keys.decode(rule.key), texts))}”"


def _hypotheses(study: Study) -> QuerySet[ListedRule]:
    return study.listed_rules.filter(purpose__in=(Purpose.GIVEN, Purpose.REMOVED))


def _write_rule(study: Study, key: str, pk: int | None) -> None:
    """After launch a removed rule keeps its row, and so its place and when it was listed."""
    rows = _hypotheses(study).filter(key=key)
    if pk is None and study.is_draft:
        rows.delete()
    elif not rows.update(purpose=Purpose.GIVEN if pk else Purpose.REMOVED) and pk:
        study.listed_rules.create(pk=pk, purpose=Purpose.GIVEN, key=key)


def _write_people(study: Study, key: str, people: int) -> None:
    planned = {"planned": people} if study.is_draft else {}
    _hypotheses(study).filter(key=key).update(people=people, **planned)


GIVEN, PUT_TO = LastWord("rules", _write_rule), LastWord("put to", _write_people)


def _listed(study: Study, text: str, by: str) -> Term:
    """Naming a typed term in a rule makes it the researcher's own."""
    term = study.terms.filter(folded=folded(text)).first()
    root = term.root() if term else Term(text=text)
    if root.status == Status.REJECTED:
        raise BadInput(f"“{root}” is rejected. Undo that first.")
    if not (root.starting and root.status == Status.APPROVED):
        add_terms(study, [Listing(root.text, role=root.role)], by)
    return study.terms.get(folded=folded(text)).root()


def read(study: Study, entries: Sequence[tuple[str, object]]) -> None:
    """Some of a study file's rules, each with its place in the file."""
    for place, entry in entries:
        sides = validated(HypothesisForm, entry, place).cleaned_data
        with at(place):
            _add_rule(study, sides)


def write(study: Study, vocabulary: Vocabulary) -> Iterator[Plain]:
    """Those that a study file could list again, after the decisions on their terms."""
    for listed in study.listed_rules.filter(purpose=Purpose.GIVEN):
        rule = vocabulary.rule(keys.decode(listed.key))
        if rule and len(rule.terms) <= study.mining.max_size:
            clash = vocabulary.with_role("outcome").intersection(rule.condition)
            if not clash and vocabulary.with_role("condition").isdisjoint(rule.outcome):
                sides = {"if": list(rule.condition), "then": list(rule.outcome)}
                yield sides | ({"people": listed.put_to} if listed.people else {})
