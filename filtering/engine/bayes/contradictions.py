"""Whether the crowd's verdicts on a criterion often contradict the researcher's known answers."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from scipy.special import bdtrc

from filtering.engine.paper.consensus import WEIGHTS
from filtering.engine.votes import Pair, Vote

FEWEST_VOTES = 2
"""One person's slip is not the crowd's verdict."""
FEWEST_CONTRADICTIONS = 5
"""The test is repeated as votes arrive, and the first few verdicts often pass it by chance."""
TOLERABLE = 0.2
"""A small majority is wrong about this often on a criterion that is merely hard."""
FALSE_ALARM = 0.05
"""The most often that a criterion with a tolerable share of contradictions is flagged."""


@dataclass(frozen=True, slots=True)
class Agreement:
    """One criterion's known pairs on which the crowd has a verdict, by what each side says."""

    both_pass: int
    both_fail: int
    wrongly_failed: int
    wrongly_passed: int

    @property
    def contradicted(self) -> int:
        return self.wrongly_failed + self.wrongly_passed

    @property
    def compared(self) -> int:
        return self.both_pass + self.both_fail + self.contradicted

    @property
    def flagged(self) -> bool:
        """Whether there are too many contradictions for chance, by a one-sided binomial test."""
        if self.contradicted < FEWEST_CONTRADICTIONS:
            return False
        return bool(bdtrc(self.contradicted - 1, self.compared, TOLERABLE) < FALSE_ALARM)

    def predictive_values(self) -> tuple[float, float]:
        """The chance that a pair truly passes after the crowd's yes, and after its no."""
        after_yes = (self.both_pass + 1) / (self.both_pass + self.wrongly_passed + 2)
        after_no = (self.wrongly_failed + 1) / (self.wrongly_failed + self.both_fail + 2)
        if after_yes < after_no:  # A no must never speak more for a pair than a yes does.
            after_yes = after_no = (self.both_pass + self.wrongly_failed + 1) / (self.compared + 2)
        return after_yes, after_no


def agreements(known: Mapping[Pair, bool], votes: Iterable[Vote], criteria: int) -> list[Agreement]:
    """For each criterion, the crowd's weighted majorities against the known answers.

    Votes on other pairs are ignored, and so are ties.
    """
    margins: Counter[Pair] = Counter()
    sided: Counter[Pair] = Counter()
    for vote in votes:
        if vote.value and vote.pair in known:
            margins[vote.pair] += WEIGHTS[abs(vote.value)] * (1 if vote.value > 0 else -1)
            sided[vote.pair] += 1
    cells = Counter(
        (pair.criterion, known[pair], margin > 0)
        for pair, margin in margins.items()
        if margin and sided[pair] >= FEWEST_VOTES
    )
    return [
        Agreement(
            both_pass=cells[each, True, True],
            both_fail=cells[each, False, False],
            wrongly_failed=cells[each, True, False],
            wrongly_passed=cells[each, False, True],
        )
        for each in range(criteria)
    ]
