"""One simulated study, scored against the truth as it goes."""

from collections.abc import Callable, Collection, Set
from dataclasses import dataclass

from crowdsite.engine.scores import Score
from crowdsite.engine.simulation import Crowd, Simulation
from crowdsite.engine.sitting import USUAL_SITTING, Sitting
from mining.engine.design import Design
from mining.engine.findings import Findings
from mining.engine.rules import Rule, RuleAnswer
from mining.engine.strategies import chooser, miner


@dataclass(frozen=True)
class Trial:
    answers: list[RuleAnswer]
    findings: Findings
    scores: dict[int, Score]
    """By the number of questions. The last is for the whole run."""

    @property
    def score(self) -> Score:
        return self.scores[len(self.answers)]


def run_trial(
    design: Design,
    crowd: Crowd[Rule, RuleAnswer],
    truth: Set[Rule],
    *,
    budget: int,
    sitting: Sitting = USUAL_SITTING,
    concurrency: int = 1,
    marks: Collection[int] = (),
    on_answer: Callable[[], None] = lambda: None,
    on_mark: Callable[[int, Findings], None] = lambda answers, findings: None,
) -> Trial:
    """Ask until the budget is spent or the questions run out, and score at each mark."""
    engine = miner(design)
    answers: list[RuleAnswer] = []
    scores: dict[int, Score] = {}

    def score() -> Findings:
        findings = engine.findings()
        scores[len(answers)] = Score.of(findings.found(), truth)
        on_mark(len(answers), findings)
        return findings

    choose, seed = chooser(design), design.seed
    for answer in Simulation(
        engine, choose, crowd, seed=seed, sitting=sitting, budget=budget, concurrency=concurrency
    ):
        answers.append(answer)
        on_answer()
        if len(answers) in marks and len(answers) < budget:
            score()
    findings = score()
    return Trial(answers, findings, scores)
