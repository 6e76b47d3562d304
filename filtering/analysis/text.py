"""What the items' words add to an analysis: its input, and its part of the results."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdsite.engine.arrays import Bools
from filtering.analysis.values import Decisions, ReviewSettings, Settings, TextFigures
from filtering.engine.findings import State, TextSummary
from filtering.engine.simulation.forecast import Forecast
from filtering.engine.simulation.guided_forecast import GuidedProgress, guided_forecast
from filtering.engine.text.corpus import Corpus
from filtering.engine.text.prior import TELLING_TERMS, Question
from filtering.engine.text.reading import Reading
from filtering.engine.text.terms import Terms, labelled, terms_of

BY_CRITERION = ("telling_terms", "telling_weights")
"""The columns that have a row for each criterion, and not for each item."""
SHOWN_WORDS = 6


def shown_text(title: str, text: str, fields: Mapping[str, str]) -> str:
    """The model reads what a voter does."""
    return "\n".join((title, text, *fields.values()))


def reading_of(
    settings: Settings | ReviewSettings, decisions: Decisions, items: Iterable[Terms]
) -> Reading | None:
    if not (settings.reads_text and decisions.criteria):
        return None
    # A duplicate's words would make each of its paper's words look common.
    withdrawn = {*dict(decisions.duplicates), *decisions.removed}
    items = (b"" if number in withdrawn else terms for number, terms in enumerate(items, 1))
    if (corpus := Corpus(items)).size != decisions.items:
        raise ValueError(f"{corpus.size} items have a text, where there are {decisions.items}")
    questions = [Question(terms_of(each.text), each.wanted == "yes") for each in decisions.criteria]
    return decided(Reading(corpus, questions, settings.find_percent, decisions.batches), decisions)


def decided(reading: Reading, decisions: Decisions) -> Reading:
    """With what the researchers say of single items."""
    kept = (item - 1 for item, state, _ in decisions.overrides if state is State.KEPT)
    must_read = frozenset(item - 1 for item in decisions.must_read)
    return replace(reading, must_read=must_read, kept=frozenset(kept))


def columns_of(text: TextSummary) -> dict[str, NDArray[Any]]:
    terms = np.zeros((len(text.scores), TELLING_TERMS), np.int32)
    weights = np.zeros(terms.shape, np.float32)
    for row, each in enumerate(text.scores):
        terms[row, : len(each.hashes)], weights[row, : len(each.hashes)] = each.hashes, each.weights
    return {
        "priors": text.priors.astype(np.float32),
        "waiting": text.progress.waiting,
        "telling_terms": terms,
        "telling_weights": weights,
    }


def chances_now(columns: Mapping[str, NDArray[Any]]) -> NDArray[np.float64]:
    """By item. The floor under a prior would add up to finds that are not there."""
    is_read = columns["votes"].any(axis=1)
    return np.where(is_read, columns["probability"], columns["priors"].prod(axis=1)).astype(float)


def figures_of(
    text: TextSummary, columns: Mapping[str, NDArray[Any]], is_open: Bools, percent: int
) -> TextFigures:
    return TextFigures(
        earned=[each.has_earned_weight for each in text.curves],
        left=round(float(chances_now(columns)[is_open].sum()), 1),
        percent=percent,
        stop=text.progress.stop,
    )


def forecast_of(
    columns: Mapping[str, NDArray[Any]], text: TextFigures, kept: Bools, pending: Bools
) -> Forecast:
    chances = np.where(columns["votes"], columns["chances"], columns["priors"])
    items = GuidedProgress(columns["votes"], chances, kept, pending, columns["waiting"], text.stop)
    return guided_forecast(items, words_count=any(text.earned))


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
