"""A mining study's starting terms and rules. See `kinds.design.Contents`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from django.db.models import QuerySet

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.files.lists import folded
from crowdsite.phrasing import counted
from crowdsite.studies.design.lifecycle import redrafting
from crowdsite.studies.design.validation import at, entries, validated
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.log import many
from crowdsite.studies.log.decision_log import LastWord
from crowdsite.studies.log.ledger import changing_design
from crowdsite.studies.log.steps import Steps
from crowdsite.studies.models import Study
from mining.analysis import keys, own_answers, table
from mining.analysis.values import When
from mining.design import term_log
from mining.design.forgetting import forgetting as forgetting
from mining.design.forms import HypothesisForm, PeopleForm, SetupForm, TermForm
from mining.engine.design import EVERYONE
from mining.inputs import vocabulary_of
from mining.models import ListedRule, Term

LISTS: Sequence[str] = ("terms", "rules")
MAX_TERMS = MAX_RULES = 5000
TOO_MANY = f"A study can have at most {MAX_TERMS:,} starting terms."
Status, EITHER = Term.Status, Term.Role.EITHER
Purpose = ListedRule.Purpose
setup_form = SetupForm


class Listing(NamedTuple):
    text: str
    synonyms: Sequence[str] = ()
    role: str = "either"


def add_terms(study: Study, listings: Sequence[Listing], by: str = "") -> int:
    """List all or none, and say how many are new. It approves those that were typed already.

    Call it within `changing_design`.
    """
    listed = study.terms.filter(starting=True, status=Status.APPROVED)
    before, ids = listed.count(), dict(study.terms.values_list("folded", "pk"))
    new: dict[str, str] = {}
    for text in (text for each in listings for text in (each.text, *each.synonyms)):
        if (key := folded(text)) not in ids:
            new.setdefault(key, text)
    if new:
        _insert(study, [(text, key, Status.WAITING, EITHER, False) for key, text in new.items()])
        ids = dict(study.terms.values_list("folded", "pk"))
    steps: list[Plain] = []
    for text, synonyms, role in listings:
        term = ids[folded(text)]
        steps.append({"do": "list", "term": term, "text": text, "role": role})
        steps += [{"do": "synonym", "term": ids[folded(each)], "into": term} for each in synonyms]
    line, mentions = f"Listed {counted(len(listings), 'starting term')}.", ""
    if len(listings) == 1:
        also = "".join(f", or “{each}”" for each in listings[0].synonyms)
        line = f"Listed “{listings[0].text}”{also}."
        mentions = "".join(map(keys.tag, term_log.ids_in(steps)))
    term_log.decide(study, steps, by, line, mentions)
    if (count := listed.count()) > MAX_TERMS:
        raise BadInput(TOO_MANY)
    return count - before


def _insert(study: Study, rows: Sequence[tuple[str, str, str, str, bool]]) -> None:
    names = ("study", "origin", "text", "folded", "status", "role", "starting")
    many.insert(Term, names, ((study.pk, {}, *row) for row in rows))


def add_term(study: Study, values: Plain, by: str) -> None:
    """As in the study file. It must not seem to change a term that it leaves as it is."""
    listing = Listing(**validated(TermForm, values, "The term").cleaned_data)
    with changing_design(study):
        listed = study.terms.filter(starting=True, status=Status.APPROVED)
        term = listed.filter(folded=folded(listing.text)).first()
        if term and not listing.synonyms:
            raise BadInput(f"“{term}” is listed already. Change its role or wording in the list.")
        add_terms(study, [listing], by)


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
    if people == EVERYONE and not rule.study.is_draft and (why := _overfull(rule.study)):
        raise BadInput(why)


def _overfull(study: Study) -> str:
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


def remove_term(term: Term) -> None:
    """Only from a draft, where no answer refers to it. Its synonyms and rules go with it."""
    with redrafting(term.study):
        _remove(term)


def _remove(term: Term) -> None:
    for synonym in term.synonyms.all():
        _remove(synonym)
    for rule in term.listed_rules():
        rule.delete()
    term.delete()


def read(study: Study, document: Plain, steps: Steps) -> None:
    listings, taken = [], set[str]()
    for place, entry in entries(document, "terms", MAX_TERMS):
        form = validated(TermForm, {"text": entry} if isinstance(entry, str) else entry, place)
        listings.append(listing := Listing(**form.cleaned_data))
        wordings = {folded(text): text for text in (*listing.synonyms, listing.text)}
        for key in wordings.keys() & taken:
            raise BadInput(f"{place}: “{wordings[key]}” is listed twice.")
        taken |= wordings.keys()
    steps.run(listings, partial(_store_listed, study), share=0.5)

    def add_rules(some: Sequence[tuple[str, object]]) -> None:
        for place, entry in some:
            sides = validated(HypothesisForm, entry, place).cleaned_data
            with at(place):
                _add_rule(study, sides)

    steps.run(list(entries(document, "rules", MAX_RULES)), add_rules, share=0.5, batch=1)


def _store_listed(study: Study, listings: Sequence[Listing]) -> None:
    """In a new study, none of whose wordings is taken."""
    rows, heads = {}, {}
    for text, synonyms, role in listings:
        head = folded(text)
        rows[head] = (text, head, Status.APPROVED, role, True)
        for each in synonyms:
            if (key := folded(each)) not in rows:
                rows[key], heads[key] = (each, key, Status.MERGED, EITHER, True), head
    _insert(study, list(rows.values()))
    if heads:
        ids = dict(study.terms.filter(folded__in=rows).values_list("folded", "pk"))
        many.update(Term, ["merged_into"], ((ids[head], ids[key]) for key, head in heads.items()))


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
    for listed in study.listed_rules.filter(purpose=Purpose.GIVEN):
        rule = vocabulary.rule(keys.decode(listed.key))
        if rule and len(rule.terms) <= study.mining.max_size:
            clash = vocabulary.with_role("outcome").intersection(rule.condition)
            if not clash and vocabulary.with_role("condition").isdisjoint(rule.outcome):
                sides = {"if": list(rule.condition), "then": list(rule.outcome)}
                yield "rules", sides | ({"people": listed.put_to} if listed.people else {})


def copier(source: Study) -> Callable[[Study, Steps], None]:
    """The study file holds all that a clone needs."""
    document: dict[str, list[Plain]] = {}
    for name, entry in write(source):
        document.setdefault(name, []).append(entry)
    return lambda clone, steps: read(clone, document, steps)


def obstacles(study: Study) -> list[str]:
    if study.mining.open_share == 0 and study.terms.filter(status=Status.APPROVED).count() < 2:
        return ["Add at least two terms, or allow open questions: there is nothing to ask."]
    return [why] if (why := _overfull(study)) else []


def cautions(study: Study) -> list[str]:
    found, approved = [], study.terms.filter(status=Status.APPROVED)
    if not study.mining.approve_after and approved.count() < 2:
        found.append(
            "With no starting terms, people get a few open questions and then finish, until you "
            "approve what they typed. Invite a small group first, or add some terms."
        )
    if loose := study.listed_rules.filter(purpose=Purpose.GIVEN, people=0).count():
        found.append(
            f"{counted(loose, 'hypothesis has', 'hypotheses have')} no set number of people, and "
            "may reach only a few. To report on one, put it to everyone or give it a number."
        )
    # The sentence has its own subject, so a term that brings one says it twice.
    lead = words_of(study).parts("rule", condition="", outcome="")[0].split()
    if lead and (term := approved.filter(folded__startswith=f"{folded(lead[-1])} ").first()):
        found.append(
            f"Participants would read “{' '.join(lead)} {term.text}”. "
            f"Leave “{lead[-1]}” out of your terms."
        )
    return found
