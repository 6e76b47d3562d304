"""What the items' words add to an analysis: its input, and its part of the results."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from filtering.analysis.values import Decisions, Settings, TextFigures
from filtering.engine.findings import State, TextSummary
from filtering.engine.text.corpus import Corpus
from filtering.engine.text.prior import Question
from filtering.engine.text.reading import Reading
from filtering.engine.text.terms import Terms, labelled, terms_of

BY_CRITERION = ("telling_terms", "telling_weights")
"""The columns that have a row for each criterion, and not for each item."""
SHOWN_WORDS = 6


def shown_text(title: str, text: str, fields: Mapping[str, str]) -> str:
    """The model reads what a voter does."""
    return "\n".join((title, text, *fields.values()))


def reading_of(settings: Settings, decisions: Decisions, items: Iterable[Terms]) -> Reading | None:
    if not (settings.reads_text and decisions.criteria):
        return None
    if (corpus := Corpus(items)).size != decisions.items:
        raise ValueError(f"{corpus.size} items have a text, where there are {decisions.items}")
    return Reading(
        corpus,
        [Question(terms_of(each.text), each.wanted == "yes") for each in decisions.criteria],
        settings.find_percent,
        decisions.batches,
        frozenset(item - 1 for item in decisions.must_read),
        frozenset(item - 1 for item, state, _ in decisions.overrides if state is State.KEPT),
    )


def columns_of(text: TextSummary) -> dict[str, NDArray[Any]]:
    return {
        "priors": text.priors.astype(np.float32),
        "waiting": text.progress.waiting,
        "telling_terms": np.array([each.hashes for each in text.scores], np.int32),
        "telling_weights": np.array([each.weights for each in text.scores], np.float32),
    }


def chances_now(columns: Mapping[str, NDArray[Any]]) -> NDArray[np.float64]:
    """By item. The floor under a prior would add up to finds that are not there."""
    is_read = columns["votes"].any(axis=1)
    return np.where(is_read, columns["probability"], columns["priors"].prod(axis=1)).astype(float)


def figures_of(
    text: TextSummary, columns: Mapping[str, NDArray[Any]], is_open: NDArray[np.bool_], percent: int
) -> TextFigures:
    return TextFigures(
        earned=[each.has_earned_weight for each in text.curves],
        left=round(float(chances_now(columns)[is_open].sum()), 1),
        percent=percent,
        stop=text.progress.stop,
    )


def telling_words(
    columns: Mapping[str, NDArray[Any]], criterion: int, text: str
) -> tuple[list[str], list[str]]:
    """The words of a text that raise its score on a criterion most, and those that lower it."""
    terms, weights = (columns[name][criterion].tolist() for name in BY_CRITERION)
    weight_of = dict(zip(terms, weights, strict=True))
    uses: defaultdict[int, list[str]] = defaultdict(list)
    for label, term in labelled(text):
        if weight_of.get(term):
            uses[term].append(label)
    effects = sorted((weight_of[t] * (1 + np.log(len(w))), w[0]) for t, w in uses.items())
    raising = [word for effect, word in reversed(effects) if effect > 0]
    return raising[:SHOWN_WORDS], [word for effect, word in effects if effect < 0][:SHOWN_WORDS]
