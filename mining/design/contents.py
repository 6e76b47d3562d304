"""A mining study's starting terms and rules. See `kinds.design.Contents`."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from crowdsite.analysis import Plain
from crowdsite.files.lists import folded
from crowdsite.phrasing import counted
from crowdsite.studies.design.lifecycle import redrafting
from crowdsite.studies.design.validation import entries, fault_at, validated
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.log.steps import Steps
from crowdsite.studies.models import Study
from mining.analysis.term_states import LABELS
from mining.design import hypotheses
from mining.design.forgetting import forgetting as forgetting
from mining.design.forms import SetupForm, TermForm
from mining.design.listing import MAX_TERMS, Listing, store_in_new_study
from mining.inputs import vocabulary_of
from mining.models import ListedRule, Term

LISTS: Sequence[str] = ("terms", "rules")
MAX_RULES = 5000
Status, Purpose = Term.Status, ListedRule.Purpose
setup_form = SetupForm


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
            raise fault_at(place, "", f"{place}: “{wordings[key]}” is listed twice.")
        taken |= wordings.keys()
    steps.run(listings, partial(store_in_new_study, study), share=0.5)

    rules = list(entries(document, "rules", MAX_RULES))
    steps.run(rules, partial(hypotheses.read, study), share=0.5, batch=1)


def write(study: Study) -> Iterator[tuple[str, Plain]]:
    """Only what the researcher listed: participants' own words stay with their study."""
    vocabulary = vocabulary_of(study)
    synonyms: dict[int, list[str]] = {vocabulary.ids[text]: [] for text in vocabulary.starting()}
    for id_, term in vocabulary.terms.items():
        if term["starting"] and term["merged_into"] and id_ in vocabulary.approved:
            synonyms[vocabulary.roots[id_]].append(term["text"])
    for id_, others in synonyms.items():
        term = vocabulary.terms[id_]
        labels = {name: text for name in LABELS if (text := term.get(name))}
        yield "terms", {"text": term["text"], **labels, "role": term["role"], "synonyms": others}
    yield from (("rules", rule) for rule in hypotheses.write(study, vocabulary))


def copier(source: Study) -> Callable[[Study, Steps], None]:
    """The study file holds all that a clone needs."""
    document: dict[str, list[Plain]] = {}
    for name, entry in write(source):
        document.setdefault(name, []).append(entry)
    return lambda clone, steps: read(clone, document, steps)


def obstacles(study: Study) -> list[str]:
    if study.mining.open_share == 0 and study.terms.filter(status=Status.APPROVED).count() < 2:
        return ["Add at least two terms, or allow open questions: there is nothing to ask."]
    return [why] if (why := hypotheses.overfull(study)) else []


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
    return found + doubled_subject(study)


def doubled_subject(study: Study) -> list[str]:
    """The sentence has its own subject, so a term that brings one says it twice."""
    lead = words_of(study).parts("rule", condition="", outcome="")[0].split()
    approved = study.terms.filter(status=Status.APPROVED)
    for start in (" ".join(lead), *lead[-1:]):
        if start and (term := approved.filter(folded__startswith=f"{folded(start)} ").first()):
            return [
                f"Participants would read “{' '.join(lead)} {term.text}”. "
                f"Leave “{start}” out of your terms."
            ]
    return []
