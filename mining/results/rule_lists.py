"""Rows of the results, ready for a page."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdsite import phrasing
from crowdsite.files.lists import folded
from crowdsite.studies.kinds.results import Query, sections
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Study
from mining.analysis import keys, scales, table
from mining.asking import sentences
from mining.engine.findings import State
from mining.inputs import hypotheses, vocabulary_of

SORTS = ("probability", "support", "confidence", "lift", "people")
GLANCE = dict(zip(State, (25, 10, 10, 5, 5), strict=True))
"""How many rules of each state the dashboard shows before it offers the rest."""
TO_CONFIRM = {State.SIGNIFICANT: 100, State.PROMISING: 20, State.UNDECIDED: 20}
"""How many are offered for a confirmation."""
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
        self.columns, self.stands_alone = columns, columns["folds_under"] < 0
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
            "outside": table.outside_intervals(self.columns, row),
            "listed": bool(self.columns["listed"][row]),
            "differs": bool(self.columns["differs"][row]),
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
        # Among the rules that all show as 99% or more, the commonest come first.
        return np.where(values >= phrasing.SURE, 1 + self.columns["support"], values)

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

    def worth_confirming(self, chosen: Iterable[keys.Sides]) -> list[dict[str, Any]]:
        """Those chosen already, the hypotheses, and then the best of the findings."""
        listed = (self.vocabulary.counts_as(keys.decode(h.key)) for h in hypotheses(self.study))
        rows = {sides: table.row_of(self.columns, sides) for sides in (*chosen, *listed) if sides}
        for state, most in TO_CONFIRM.items():
            for row in self.best_first(self.in_state(state) & self.stands_alone)[:most].tolist():
                rows[table.sides(self.columns, row)] = row
        return [
            {"slug": keys.to_slug(sides), "parts": self.parts(sides)}
            if row is None
            else self.one(row)
            for sides, row in rows.items()
        ]

    def sections(self, query: Query) -> dict[str, Any]:
        """A search or a category lists folded rules on their own, and not under a simpler one."""
        categories = self.vocabulary.categories()
        category = query.category if query.category in categories else ""
        is_narrowed = bool(query.search or category)
        listed = self.matching(query.search) if is_narrowed else self.stands_alone
        if category:
            listed &= np.isin(self.columns["terms"], categories[category]).any(axis=(1, 2))
        rows = {state: np.flatnonzero(listed & self.in_state(state)) for state in State}
        sort_keys = {name: partial(self._sort_key, name) for name in SORTS}
        found = sections(query, rows, GLANCE, sort_keys, "-probability")
        for each in found["sections"]:
            each["rules"] = list(map(self.one if is_narrowed else self.with_folded, each["page"]))
            if not is_narrowed:
                each["count"] = int(self.in_state(State(each["state"])).sum())
        return {**found, "categories": list(categories), "category": category}
