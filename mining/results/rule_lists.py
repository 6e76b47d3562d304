"""Rows of the results, ready for a page."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from django.http import HttpRequest
from numpy.typing import NDArray

from crowdsite import phrasing
from crowdsite.files.lists import folded
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Study
from crowdsite.studies.views.researcher.listing import (
    PAGE_SIZE,
    in_order,
    page_of,
    search_of,
    sort_of,
)
from mining.analysis import keys, scales, table
from mining.asking import sentences
from mining.engine.findings import State
from mining.inputs import vocabulary_of

SORTS = ("probability", "support", "confidence", "lift", "people")
GLANCE = {State.SIGNIFICANT: 25, State.UNDECIDED: 10, State.NOT_SIGNIFICANT: 5}
"""How many rules of each state the dashboard shows before it offers the rest."""
MAX_FOLDED = 20
FEWEST_HOLDERS = 5
"""Outside the team, a rule is shown only if this many people report its terms together."""
COMMON_ANYWAY = 1.2
"""Below this lift, the outcome is hardly more common with the condition than without."""


def _caveat(lift: float) -> str:
    if lift < 1 / COMMON_ANYWAY:
        return "rarer than usual"
    return "common anyway" if lift < COMMON_ANYWAY else ""


class RuleList:
    def __init__(self, study: Study, columns: table.Columns, *, public: bool = False) -> None:
        self.study, self.words, self.vocabulary = study, words_of(study), vocabulary_of(study)
        self.columns = columns
        # Until the next recompute, the stored results still name a rejected or reworded term.
        approved = np.isin(columns["terms"], [0, *self.vocabulary.shown])
        self.showable: NDArray[np.bool_] = np.asarray(approved.all(axis=(1, 2)))
        if public:
            self.showable &= columns["holders"] >= FEWEST_HOLDERS

    def parts(self, sides: keys.Sides) -> list[str]:
        return sentences.rule_parts(self.words, self.vocabulary.texts, sides)

    def one(self, row: int) -> dict[str, Any]:
        sides = table.sides(self.columns, row)
        cells = {
            name: self.columns[name][row].item()
            for name in (*table.ESTIMATES, "people", "mentions", "witnesses", "holders")
        }
        return {
            **{name: None if np.isnan(value) else value for name, value in cells.items()},
            "parts": (parts := self.parts(sides)),
            "sentence": "".join(parts),
            "slug": keys.to_slug(sides),
            "state": table.STATES[self.columns["state"][row]].value,
            "often": scales.in_words(cells["support"], self.study.mining.unit),
            "related": max(cells["witnesses"] - cells["people"], 0),
            "caveat": _caveat(cells["lift"]),
        }

    def with_folded(self, row: int) -> dict[str, Any]:
        under = np.flatnonzero((self.columns["folds_under"] == row) & self.showable)
        return {
            **self.one(row),
            "folded": [self.one(each) for each in under[:MAX_FOLDED]],
            "folds": len(under),
        }

    def rows_of(self, slugs: Iterable[str]) -> list[int]:
        rows = (table.row_of(self.columns, keys.from_slug(slug[:100])) for slug in slugs)
        return [row for row in dict.fromkeys(rows) if row is not None and self.showable[row]]

    def in_state(self, state: State) -> NDArray[np.bool_]:
        found: NDArray[np.bool_] = self.columns["state"] == table.STATES.index(state)
        return found & self.showable

    def _sort_key(self, name: str) -> NDArray[Any]:
        values = self.columns[name]
        if name != "probability":
            return values
        # Among the rules that all show as ">99%", the commonest come first.
        return np.where(values > phrasing.SURE, 1 + self.columns["support"], values)

    def best_first(self, chosen: NDArray[np.bool_]) -> NDArray[np.intp]:
        rows = np.flatnonzero(chosen)
        return rows[np.argsort(-self._sort_key("probability")[rows], kind="stable")]

    def matching(self, search: str) -> NDArray[np.bool_]:
        """The rules in whose terms every word of the search occurs."""
        found = np.ones_like(self.showable)
        texts = {id_: folded(text) for id_, text in self.vocabulary.texts.items()}
        for word in folded(search).split():
            ids = [id_ for id_, text in texts.items() if word in text]
            found &= np.isin(self.columns["terms"], ids).any(axis=(1, 2))
        return found

    def sections(self, request: HttpRequest) -> dict[str, Any]:
        """The three states at a glance, or one of them in full."""
        search, sort = search_of(request), sort_of(request, SORTS, "-probability")
        only = [state for state in State if state.value == request.GET.get("state")]
        listed = self.matching(search) if search else self.columns["folds_under"] < 0
        sort_keys = {name: partial(self._sort_key, name) for name in SORTS}
        sections = []
        for state in only or State:
            rows = in_order(np.flatnonzero(listed & self.in_state(state)), sort, sort_keys)
            page = page_of(request, rows, PAGE_SIZE if only else GLANCE[state])
            sections.append(
                {
                    "state": state.value,
                    "count": len(rows) if search else int(self.in_state(state).sum()),
                    "page": page,
                    "rules": [(self.one if search else self.with_folded)(row) for row in page],
                }
            )
        return {
            "sections": sections,
            "only": only and only[0].value,
            "search": search,
            "sort": sort,
        }
