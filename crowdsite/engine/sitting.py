"""What one sitting consists of. The site and the simulator both go by it."""

import math
from dataclasses import dataclass

FEWEST_SKIPS = 10
"""A sitting allows as many skips as it has questions, and a short one this many."""
FAILURES_TO_STOP = 2
"""One failed check can be a slip. Prolific, too, asks for two in all but short studies."""


@dataclass(frozen=True)
class Sitting:
    length: int
    """How many answers it has, with the checks among them and without practice."""
    checks: int = 0
    practice: int = 0
    """How many practice questions a newcomer gets first. They cost pay, but no budget."""

    def is_over(self, answered: int) -> bool:
        return answered >= self.length

    def may_skip(self, skips: int) -> bool:
        return skips < max(self.length, FEWEST_SKIPS)

    def is_check_due(self, answered: int, skips: int, checks_given: int) -> bool:
        """The checks are spread evenly. A skip brings the next one nearer too."""
        place = self.length * (checks_given + 1) // (self.checks + 1)
        return checks_given < self.checks and answered + skips >= place

    def with_checks(self, answers: float) -> int:
        """How many answers it takes to get so many to the engine's questions."""
        return round(answers * self.length / (self.length - self.checks))

    def without_checks(self, answers: int) -> int:
        return answers * (self.length - self.checks) // self.length

    def people(self, answers: int) -> int:
        return math.ceil(answers / self.length)

    def with_practice(self, answers: int) -> int:
        """How many answers are paid, if each sitting is a newcomer's."""
        return answers + self.practice * self.people(answers)


USUAL_SITTING = Sitting(20)
"""About five minutes of answering."""
ONE_QUESTION = Sitting(1)
"""As both papers assume."""
