"""What each typed term counts as, after the researcher's decisions. Free of Django."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NotRequired

from typing_extensions import TypedDict  # Pydantic needs this one before Python 3.12.

from mining.analysis import keys
from mining.analysis.term_states import APPROVED, root_of
from mining.engine.rules import Rule

CACHED_RULES = 2**16
"""Each recompute lists much the same rules as the last."""


class TermRow(TypedDict):
    """Not a model: a request may read thousands of these, straight from the database."""

    id: int
    text: str
    status: str
    merged_into: int | None
    role: str
    starting: bool
    reworded_from: NotRequired[int | None]
    code: NotRequired[str]
    category: NotRequired[str]


class Vocabulary:
    def __init__(self, terms: Iterable[TermRow]) -> None:
        self.terms = {term["id"]: term for term in terms}
        self.texts = {id_: term["text"] for id_, term in self.terms.items()}
        self.ids = {text: id_ for id_, text in self.texts.items()}
        self.roots = {id_: root_of(id_, self._merged_into) for id_ in self.terms}
        self.rule = lru_cache(CACHED_RULES)(self._rule)
        self.sides = lru_cache(CACHED_RULES)(self._sides)
        self.approved = {
            id_ for id_, root in self.roots.items() if self.terms[root]["status"] == APPROVED
        }
        # The wordings that may be shown. The other approved ones count as one of these.
        self.shown = {self.roots[id_] for id_ in self.approved}

    @classmethod
    def of_texts(cls, texts: Iterable[str]) -> "Vocabulary":
        """All approved, and none merged."""
        return cls(
            TermRow(
                id=id_, text=text, status=APPROVED, merged_into=None, role="either", starting=False
            )
            for id_, text in enumerate(dict.fromkeys(texts), 1)
        )

    def _merged_into(self, id_: int) -> int | None:
        return self.terms[id_]["merged_into"]

    def current_texts(self) -> dict[int, str]:
        return {id_: self.texts[root] for id_, root in self.roots.items()}

    def reworded(self, id_: int) -> int:
        """The same term in its latest wording. A merge into another term is not followed."""
        while (target := self._merged_into(id_)) is not None and (
            self.terms[target].get("reworded_from") == id_
            or self.terms[id_].get("reworded_from") == target
        ):
            id_ = target
        return id_

    def merged(self, sides: keys.Sides) -> keys.Sides:
        return keys.merged(sides, self.roots)

    def approves(self, sides: keys.Sides) -> bool:
        return self.approved.issuperset(sides[0] + sides[1])

    def counts_as(self, sides: keys.Sides) -> keys.Sides | None:
        """The merged rule. None unless every term is approved and some outcome is left."""
        return merged if self.approves(sides) and (merged := self.merged(sides))[1] else None

    def meanings(self) -> set[tuple[int, int, str]]:
        """Each approved term, with the id and the wording that it counts as."""
        return {(id_, self.roots[id_], self.texts[self.roots[id_]]) for id_ in self.approved}

    def _rule(self, sides: keys.Sides) -> Rule | None:
        merged = self.counts_as(sides)
        return Rule.of(*keys.worded(merged, self.texts)) if merged else None

    def _sides(self, rule: Rule) -> keys.Sides:
        condition, outcome = (tuple(sorted(self.ids[text] for text in side)) for side in rule)
        return condition, outcome

    def starting(self) -> tuple[str, ...]:
        listed = (id_ for id_, term in self.terms.items() if term["starting"])
        texts = (self.texts[self.roots[id_]] for id_ in listed if id_ in self.approved)
        return tuple(dict.fromkeys(texts))

    def with_role(self, role: str) -> frozenset[str]:
        return frozenset(term["text"] for term in self.terms.values() if term["role"] == role)

    def categories(self) -> dict[str, list[int]]:
        """The shown terms of each. Case makes no new category."""
        names, found = dict[str, str](), dict[str, list[int]]()
        for id_ in sorted(self.shown):
            if name := self.terms[id_].get("category"):
                found.setdefault(names.setdefault(name.casefold(), name), []).append(id_)
        return {names[key]: found[names[key]] for key in sorted(names)}

    def labels(self, name: str) -> dict[int, str]:
        """Each term's code or category, which is that of the term that it counts as."""
        return {id_: str(self.terms[root].get(name, "")) for id_, root in self.roots.items()}
