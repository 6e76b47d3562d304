"""Rows of the results, ready for a page."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet
from django.db.models.functions import Lower
from numpy.typing import NDArray

from crowdsite.analysis import Results
from crowdsite.phrasing import chance, counted
from crowdsite.studies.kinds.results import Query, matching, sections
from crowdsite.studies.models import Study
from filtering.analysis.fold import CODES, NAMES, STATES, apply_overrides
from filtering.analysis.text import BY_CRITERION, chances_now, shown_text, telling_words
from filtering.analysis.values import Summary
from filtering.engine.findings import State
from filtering.models import Item, criteria_of, items_of, numbered

GLANCE = {State.KEPT: 15, State.REVIEW: 5, State.PENDING: 5, State.REJECTED: 5, State.UNREAD: 5}
"""How many items of each state the dashboard shows before it offers the rest."""


def searched(items: QuerySet[Item], search: str) -> QuerySet[Item]:
    for word in search.split():
        in_text = Q(title="") & matching(word, "text")
        items = items.filter(
            matching(word, "title") | matching(word, "own_id", whole=True) | in_text
        )
    return items


class ItemList:
    def __init__(self, study: Study, results: Results) -> None:
        self.study, self.columns, self.summary = study, results.columns, Summary(**results.summary)
        self.criteria = list(criteria_of(study))
        if study.ledger.is_outdated:  # An override shows at once, ahead of the recompute.
            overrides = items_of(study).exclude(override="").values_list("number", "override")
            self.columns = {name: column.copy() for name, column in self.columns.items()}
            apply_overrides(self.columns, {n - 1: State(state) for n, state in overrides})
        # The stored results can be a moment older than a change to a draft.
        fits = self.columns["chances"].shape[1] == len(self.criteria)
        self.count = min(len(self.columns["state"]), study.filtering.items) if fits else 0
        self._items = items_of(study).filter(number__lte=self.count)

    def verdict(self, item: Item) -> dict[str, Any] | None:
        if item.number > self.count or item.is_withdrawn:
            return None
        cells = {
            name: column[item.number - 1].tolist()
            for name, column in self.columns.items()
            if name not in BY_CRITERION
        }
        if STATES[cells["state"]] is State.WITHDRAWN:  # It has only just been put back.
            return None
        failed = self.criteria[cells["failed"] - 1] if cells["failed"] else None
        return {
            **cells,
            "item": item,
            "state": STATES[cells["state"]].value,
            "name": NAMES[STATES[cells["state"]]],
            "failed": failed,
            "total": sum(cells["votes"]),
            "criteria": list(zip(self.criteria, cells["chances"], cells["votes"], strict=True)),
        }

    def words(self, item: Item) -> list[dict[str, Any]]:
        """For each criterion, what the item's words say."""
        if not self.summary.text:
            return []
        text = shown_text(item.title, item.text, dict(item.fields))
        found = []
        for index, criterion in enumerate(self.criteria):
            raising, lowering = telling_words(self.columns, index, text)
            is_earned = self.summary.text.earned[index]
            prior = float(self.columns["priors"][item.number - 1, index]) if is_earned else None
            found.append(
                {"criterion": criterion, "raising": raising, "lowering": lowering, "prior": prior}
            )
        return found

    def why(self, verdict: dict[str, Any]) -> str:
        if verdict["overridden"]:
            return f"A researcher decided this: {verdict['item'].override_reason}"
        sentences = [self._by_votes(verdict)]
        if self.study.filtering.strategy == "bayes" and not verdict["by_known"]:
            sentences += [
                f"Votes on “{criterion}” count for little, since they contradict known answers."
                for criterion, figures in zip(self.criteria, self.summary.criteria, strict=False)
                if figures.flagged
            ]
        return " ".join(sentences)

    def _by_votes(self, verdict: dict[str, Any]) -> str:
        item, failed = verdict["item"], verdict["failed"]
        votes = counted(verdict["total"], "vote")
        for each in item.known.filter(criterion__retired=False).select_related("criterion"):
            if each.answer != each.criterion.wanted:
                return f"You gave the answer to “{each.criterion}”, and it is not the wanted one."
        if verdict["by_known"]:
            return "You gave the answer to every criterion, and each is the wanted one."
        if verdict["state"] == State.UNREAD:
            return "Nobody has read it. The reading stopped, since enough had been found."
        if failed:
            index = failed.number - 1
            text = self.summary.text
            words = ", and going by its words" if text and text.earned[index] else ""
            return (
                f"After {counted(verdict['votes'][index], 'vote')} on “{failed}”{words}, the "
                f"chance that the crowd’s answer is {failed.wanted} is "
                f"{chance(verdict['chances'][index])}."
            )
        overall = f"the chance that it meets every criterion is {chance(verdict['probability'])}"
        if verdict["state"] == State.REVIEW:
            lead = "The crowd could not settle it"
            if verdict["stranded"]:
                lead = "Nobody is left to vote on it"
            if not (verdict["has_yes"] or verdict["has_no"]):
                why = f"after {votes}, nobody could tell" if verdict["total"] else "it has no votes"
                return f"{lead}: {why}, so nothing speaks for or against it."
            lean = "keeping" if verdict["passes"] else "rejecting"
            return f"{lead}: after {votes}, {overall}. It leans to {lean}."
        return f"After {votes}, {overall}." if verdict["total"] else "It has no votes."

    def unsettled(self) -> NDArray[np.intp]:
        """Those for review. In a closed study, nobody can vote on the pending ones either."""
        is_closed = self.study.state == Study.State.CLOSED
        states = (State.REVIEW, State.PENDING) if is_closed else (State.REVIEW,)
        return np.concatenate([self.in_state(state) for state in states])

    def verdicts(self, rows: Iterable[int]) -> list[Any]:
        numbers = [int(row) + 1 for row in rows]
        found = items_of(self.study).filter(number__in=numbers).defer("columns", "ris")
        by_number = {item.number: item for item in found}
        verdicts = (self.verdict(by_number[number]) for number in numbers if number in by_number)
        return list(filter(None, verdicts))

    def in_state(self, state: State) -> NDArray[np.intp]:
        return np.flatnonzero(self.columns["state"][: self.count] == CODES[state])

    def sections(self, query: Query) -> dict[str, Any]:
        everything, every = (
            np.arange(self.count),
            numbered(self.study).filter(number__lte=self.count),
        )
        sort_keys = {
            "number": lambda: everything,
            "title": lambda: np.argsort(_rows(every.order_by(Lower("title"), "number"))),
            "probability": lambda: self.columns["probability"],
            "votes": lambda: self.columns["votes"].sum(axis=1),
        }
        matches = _rows(searched(self._items, query.search)) if query.search else everything
        if self.summary.text:  # Among those with as many votes, the likeliest come first.
            matches = matches[np.argsort(-chances_now(self.columns)[matches], kind="stable")]
        rows = {state: matches[self.columns["state"][matches] == CODES[state]] for state in GLANCE}
        for state in (State.REVIEW, State.UNREAD):
            if not (len(rows[state]) or query.state == state):
                del rows[state]
        found = sections(query, rows, GLANCE, sort_keys, "-votes")
        for each in found["sections"]:
            each["verdicts"] = self.verdicts(each["page"])
        return found


def _rows(items: QuerySet[Item]) -> NDArray[np.intp]:
    return np.array(list(items.values_list("number", flat=True)), np.intp) - 1
