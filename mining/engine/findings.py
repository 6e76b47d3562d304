"""What a mining engine concludes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Protocol

from crowdsite.engine.asking import Engine
from mining.engine.rules import Rule, RuleAnswer

SURE = 0.9
"""A rule can be significant from this probability, and not significant up to its complement."""
MIN_RESPONDENTS = 10
"""Nothing is called significant before this many people have answered closed questions."""
MIN_DIRECT, MIN_DIRECT_LISTED = 5, 10
"""A verdict needs so many people's answers about that very rule. Dismissing a rule that the
researcher listed needs the second number."""
HANDFUL, LEAST_ON_A_HANDFUL, MOST_ON_A_HANDFUL = 20, 0.01, 0.99
"""With fewer people than this, a probability beyond 99% would only express faith in the model."""
Z_90 = 1.645
"""The standard deviations on each side of a 90% interval."""


class State(StrEnum):
    SIGNIFICANT = "significant"
    PROMISING = "promising"
    """Probable enough, but its own answers are too few, or do not bear it out yet."""
    UNDECIDED = "undecided"
    UNLIKELY = "unlikely"
    """Improbable enough, but its own answers are too few, or speak for it."""
    NOT_SIGNIFICANT = "not significant"


class Mean(NamedTuple):
    """An estimated mean with its 90% interval, all within [0, 1]."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Estimate:
    rule: Rule
    probability: float
    """That both means reach their thresholds."""
    support: Mean
    confidence: Mean | None
    """Among the people who ever meet the condition. None while there is nothing to go on."""
    answers: int
    """The people whose own answer about this rule counts as a sample. At 0, it is inferred."""
    mentions: int
    """The people who volunteered it."""
    reach: float | None
    """The share of the people asked who ever meet the condition. None if nobody was asked."""
    base_rate: float | None
    """How often the outcome holds, whatever the condition. None if nobody was asked."""
    own_support: float | None = None
    own_confidence: float | None = None
    """The plain means of its own closed answers, where the estimates draw on more than those."""
    own_suffice: bool | None = None
    """Whether those reach both thresholds."""
    listed: bool = False
    """Whether the researcher gave it."""

    def __post_init__(self) -> None:
        if self.answers < HANDFUL:
            bounded = min(max(self.probability, LEAST_ON_A_HANDFUL), MOST_ON_A_HANDFUL)
            object.__setattr__(self, "probability", bounded)


class Prediction(NamedTuple):
    """How well a model foretold rules' mean confidences, each without the rule's own answers."""

    rules: int
    error: float
    """The mean distance between the two."""
    covered: float
    """The share of the rules whose mean lay within the 90% range foretold."""


@dataclass(frozen=True, slots=True)
class CarelessFlag:
    """Why a person is taken for careless."""

    person: int
    probability: float
    """That they answered with care."""
    reason: str
    """A sentence for the researcher, with the counts behind it."""


@dataclass(frozen=True, slots=True)
class Findings:
    estimates: Sequence[Estimate]
    """Most probable first. A rule on which there is no evidence yet is left out."""
    respondents: int
    """The people whose closed answers count."""
    careless: Sequence[CarelessFlag] = ()
    """These people are left out, unless the design trusts them."""
    prediction: Prediction | None = None

    def found(self) -> set[Rule]:
        """The paper's output: the rules that are likelier to be significant than not."""
        return {estimate.rule for estimate in self.estimates if estimate.probability > 0.5}

    def state(self, estimate: Estimate) -> State:
        """On a handful of people, no verdict goes against the rule's own answers."""
        may_overrule = estimate.answers >= HANDFUL and estimate.own_support != 0
        if estimate.probability >= SURE:
            is_heard = estimate.answers >= MIN_DIRECT and self.respondents >= MIN_RESPONDENTS
            agree = may_overrule or estimate.own_suffice is not False
            return State.SIGNIFICANT if is_heard and agree else State.PROMISING
        if estimate.probability <= round(1 - SURE, 12):
            is_heard = estimate.answers >= (MIN_DIRECT_LISTED if estimate.listed else MIN_DIRECT)
            agree = may_overrule or not estimate.own_suffice
            return State.NOT_SIGNIFICANT if is_heard and agree else State.UNLIKELY
        return State.UNDECIDED


class Outlook(NamedTuple):
    """What a strategy's latest plan takes to be so. Unlike the findings, it costs no fit."""

    supports: Mapping[Rule, float] = {}
    """Of the commonest rules."""
    careless: frozenset[int] = frozenset()


class Miner(Engine[Rule, RuleAnswer], Protocol):
    def findings(self) -> Findings:
        """What all the answers so far say."""
