"""The strategies by name: each is a filter for the task, and a chooser for the request."""

from collections.abc import Callable

from crowdsite.engine.asking import Chooser
from filtering.engine.bayes.guided import GuidedBayes
from filtering.engine.bayes.strategy import Bayes
from filtering.engine.choosing import LotteryChooser
from filtering.engine.design import MAX_CRITERIA, Design
from filtering.engine.findings import Filter
from filtering.engine.paper.lottery import Fixed, Lottery, RandomOrder
from filtering.engine.votes import Pair


def _bayes(design: Design) -> Filter:
    if design.reading and design.reading.is_possible:
        return GuidedBayes(design, design.reading)
    return Bayes(design)


_PARTS: dict[str, tuple[Callable[[Design], Filter], Chooser[Pair]]] = {
    "bayes": (_bayes, LotteryChooser()),
    "lottery": (Lottery, LotteryChooser(by_selectivity=True)),
    "random": (RandomOrder, LotteryChooser()),
    "fixed": (Fixed, LotteryChooser(exits_early=False)),
}

STRATEGIES = tuple(_PARTS)
DEFAULT_STRATEGY = "bayes"


def filterer(design: Design) -> Filter:
    if design.criteria > MAX_CRITERIA:
        raise ValueError(f"A study has at most {MAX_CRITERIA} criteria")
    return _PARTS[design.strategy][0](design)


def chooser(strategy: str) -> Chooser[Pair]:
    return _PARTS[strategy][1]
