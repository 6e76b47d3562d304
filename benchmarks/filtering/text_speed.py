"""How long reading 100,000 abstracts takes, and how much memory."""

import resource
from collections.abc import Iterator, Sequence
from itertools import islice
from time import process_time

import numpy as np

from benchmarks.filtering.speed import BURST, MEGABYTE, OFFERS
from benchmarks.markdown import section, table
from crowdsite.analysis import fold
from crowdsite.engine.seeds import generator
from filtering.analysis.fold import Entry, FilteringAnalysis
from filtering.analysis.values import CriterionRow, Decisions, Settings
from filtering.engine.design import Sureness
from filtering.engine.text.terms import terms_of

ITEMS, VOTES_A_PERSON, WRONG = 100_000, 100, 0.07
TOPICS = ("cancer", "patients", "treatment", "study")
"""An item meets a criterion if it has that word."""


def measure(abstracts: Sequence[str]) -> str:
    """Run it in a process of its own, whose peak memory it reads."""
    truth, terms, featuring = [], [], 0.0
    for text in _recombined(abstracts):
        truth.append([word in text for word in TOPICS])
        start = process_time()
        terms.append(terms_of(text))
        featuring += process_time() - start
    settings = Settings(
        sureness=Sureness.STANDARD,
        rejection_is_worse=False,
        strategy="bayes",
        use_text=True,
        find_percent=95,
    )
    criteria = [CriterionRow(number=n, text=t, wanted="yes") for n, t in enumerate(TOPICS, 1)]
    log = list(_votes(truth))
    times = [process_time()]
    analysis = FilteringAnalysis(settings, Decisions(items=ITEMS, criteria=criteria), terms)
    fold(analysis, log[:-BURST])
    times.append(process_time())
    for votes in ([], log[-BURST:]):
        list(islice(fold(analysis, votes).offers(), OFFERS))
        analysis.results().pack()
        times.append(process_time())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // MEGABYTE
    columns = ("Terms, once", "Taking in terms and log", "A refit and all results")
    return section(
        "Speed with text",
        f"CPU time for {ITEMS:,} abstracts, each made of halves of two real ones, on "
        f"{len(TOPICS)} criteria. Every item has been read, with {len(log):,} simulated votes.",
        table(
            (*columns, f"{BURST} more votes and all results", "Peak memory"),
            [(*(f"{each:.1f} s" for each in (featuring, *np.diff(times))), f"{peak} MB")],
        ),
    )


def _recombined(abstracts: Sequence[str]) -> Iterator[str]:
    for pair in generator(0, "halves").integers(len(abstracts), size=(ITEMS, 2)).tolist():
        first, second = (abstracts[each] for each in pair)
        yield first[: len(first) // 2] + second[len(second) // 2 :]


def _votes(truth: Sequence[Sequence[bool]]) -> Iterator[Entry]:
    """A no ends an item, and three yeses a criterion. A tenth are asked in a random order."""
    rng, count = generator(0, "speed"), 0
    for item, row in enumerate(truth, 1):
        order = rng.permutation(len(row)) if item % 10 == 0 else np.argsort(row, kind="stable")
        for criterion in np.repeat(order, 3).tolist():
            says_yes, count = row[criterion] != (rng.random() < WRONG), count + 1
            yield Entry(count // VOTES_A_PERSON, item, criterion + 1, 1, 3 if says_yes else -3)
            if not says_yes:
                break
