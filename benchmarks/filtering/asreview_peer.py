"""The outside peer of screening that reads the items: ASReview's default model, on the same votes.

ASReview takes one certain label for each item, so the votes go through a reviewers' protocol.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crowdsite.engine.scores import Score
from crowdsite.engine.seeds import generator
from filtering.engine.simulation.replay import Recording, ReplayedCrowd
from filtering.engine.votes import Pair

BATCH_GROWTH = 50
"""It is trained again after each label at first, and then when the labels grow by a fiftieth."""


class Peer:
    def __init__(self, recording: Recording) -> None:
        import pandas as pd  # Here, so that the rest of the benchmark can be imported without them.

        self._recording = recording
        titles, _, abstracts = zip(*(each.partition("\n") for each in recording.texts), strict=True)
        self._features = _cycle().transform(pd.DataFrame({"title": titles, "abstract": abstracts}))

    def f1_at(self, budgets: Sequence[int], seed: int, *, always_two: bool) -> list[float]:
        """It starts with one known item of each kind, for free."""
        recording, cycle = self._recording, _cycle()
        crowd, passing = ReplayedCrowd(recording, seed), recording.passing()
        shuffled = generator(seed, "peer").permutation(len(recording.items)).tolist()
        labels = {
            next(i for i in shuffled if (i in passing) == kind): kind for kind in (True, False)
        }
        spent_on: dict[int, int] = dict.fromkeys(labels, 0)
        spent = 0
        while spent < max(budgets) and (pool := [item for item in shuffled if item not in labels]):
            cycle.fit(self._features[list(labels)], np.array(list(labels.values()), int))
            for place in cycle.rank(self._features[pool])[: 1 + len(labels) // BATCH_GROWTH]:
                labels[pool[place]], votes = self._label(crowd, pool[place], always_two)
                spent_on[pool[place]] = spent = spent + votes
        found = ({i for i, kept in labels.items() if kept and spent_on[i] <= b} for b in budgets)
        return [Score.of(each, passing).f or 0.0 for each in found]

    def _label(self, crowd: ReplayedCrowd, item: int, always_two: bool) -> tuple[bool, int]:
        """Two votes and a third on conflict, or a second only after a yes, on each criterion."""
        spent = 0
        for criterion in range(len(self._recording.criteria)):
            said: list[bool] = []
            while max(said.count(True), said.count(False)) < 2 and (always_two or said != [False]):
                if (vote := crowd.answer(0, Pair(item, criterion))) is None:
                    break
                said.append(vote.value > 0)
            spent += len(said)
            if said.count(True) <= said.count(False):
                return False, spent
        return True, spent


def _cycle() -> Any:
    from asreview import ActiveLearningCycle
    from asreview.models.models import get_ai_config

    return ActiveLearningCycle.from_meta(get_ai_config()["value"])
