"""Proposing merges for a study's waiting terms. Nothing here merges."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from crowdsite.studies.models import Study
from mining.analysis import likeness
from mining.analysis.likeness import Wording
from mining.analysis.term_states import APPROVED, root_of
from mining.design import meanings
from mining.models import Term

MOST_GROUPED = 500
"""The commonest of the waiting terms are grouped. The others follow as those are decided."""
MOST_COMPARED = 6000
"""Of the approved wordings. Synonyms are the first to be left out."""


class Group(NamedTuple):
    head: Term
    members: list[Term]
    suggestions: list[str]

    @property
    def is_new(self) -> bool:
        """Whether its head waits too. If not, the members would join an approved term."""
        return self.head.status == Term.Status.WAITING

    def facts(self) -> dict[str, str]:
        return facts_of([self.head, *self.members])


def facts_of(terms: Iterable[Term]) -> dict[str, str]:
    return {f"“{term}”": term.facts()["Term"] for term in terms}


def groups(study: Study, waiting: Sequence[Term]) -> list[Group]:
    typed, approved = _wordings(study, waiting)
    known = {each.id: Term(pk=each.id, text=each.text, status=APPROVED) for each in approved}
    terms = known | {term.pk: term for term in waiting}
    return [
        Group(
            terms[group.head],
            [terms[pk] for pk in group.members],
            [terms[pk].text for pk in group.suggestions],
        )
        for group in likeness.groups(typed, approved, study.language)
    ]


def one_by_one(study: Study, waiting: Sequence[Term]) -> list[tuple[Term, list[str]]]:
    """Each term, with the approved ones that it resembles."""
    if not waiting:
        return []
    typed, approved = _wordings(study, waiting)
    texts = {each.id: each.text for each in approved}
    found = zip(waiting, likeness.suggestions(typed, approved, study.language), strict=True)
    return [(term, [texts[pk] for pk in ids]) for term, ids in found]


def set_apart(terms: Iterable[Term], head: Term) -> None:
    """They stay out of its group from now on, and it is not suggested for them. Call it locked."""
    for term in terms:
        Term.objects.filter(pk=term.pk).update(unlike=sorted({*(term.unlike or ()), head.pk}))


def _wordings(study: Study, waiting: Sequence[Term]) -> tuple[list[Wording], list[Wording]]:
    """The waiting terms, and the approved ones with their synonyms."""
    decided = study.terms.exclude(status=Term.Status.WAITING).order_by("status", "pk")
    rows = list(decided.values_list("pk", "text", "vector", "status", "merged_into"))
    merged_into = {pk: into for pk, *_, into in rows}
    shown = {pk for pk, _, _, status, _ in rows if status == APPROVED}
    by_meaning = meanings.are_used(study)

    def root(pk: int) -> int:
        return root_of(pk, merged_into.get)

    def wording(pk: int, text: str, vector: bytes | memoryview | None) -> Wording:
        return Wording(pk, text, bytes(vector) if vector and by_meaning else None)

    typed = [
        wording(term.pk, term.text, term.vector)._replace(unlike=set(map(root, term.unlike or ())))
        for term in waiting
    ]
    approved = [row for row in rows if root(row[0]) in shown][:MOST_COMPARED]
    return typed, [wording(*row[:3])._replace(counts_as=root(row[0])) for row in approved]
