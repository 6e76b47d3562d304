"""What a study asks beside its strategy's questions: hypotheses, and rules that may differ."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from crowdsite.engine.asking import Offer
from mining.engine.choosing import COMPARING_RANKS, OWED_RANKS, QUOTA
from mining.engine.design import EVERYONE, Design
from mining.engine.findings import Findings, Miner, Outlook
from mining.engine.groups.scouting import Scout
from mining.engine.pooled.miner import Pooled
from mining.engine.rules import Rule, RuleAnswer


class Agenda:
    """A strategy's miner, with more offers before its own. It gets all of their answers too."""

    def __init__(self, design: Design, strategy: Miner) -> None:
        self._design, self._strategy = design, strategy
        self._pooled = strategy if isinstance(strategy, Pooled) else None
        self._owed = {rule: people for rule, people in design.owed if design.allows(rule)}
        self._said: defaultdict[Rule, dict[int, RuleAnswer]] = defaultdict(dict)
        """Each person's first closed answer, where either purpose needs it."""
        self._noted: list[bool] = []
        self._scout, self._unscouted = Scout(), set[Rule]()

    @property
    def can_go_back(self) -> bool:
        """The paper's strategies keep running sums, and cannot."""
        return self._pooled is not None

    def add(self, answer: RuleAnswer) -> None:
        self._strategy.add(answer)
        rule = answer.rule
        is_wanted = (answer.group is not None or rule in self._owed) and not answer.volunteered
        is_new = is_wanted and bool(rule.condition) and answer.person not in self._said[rule]
        self._noted.append(is_new)
        if is_new:
            self._said[rule][answer.person] = answer
            self._unscouted.add(rule)

    def take_back(self, answer: RuleAnswer) -> None:
        """Of the last answer."""
        assert self._pooled
        self._pooled.take_back(answer)
        if self._noted.pop():
            del self._said[answer.rule][answer.person]
            self._unscouted.add(answer.rule)

    def trust(self, people: frozenset[int]) -> None:
        assert self._pooled
        self._pooled.trust(people)

    def study_weights(self) -> Sequence[float]:
        return self._strategy.study_weights()

    def findings(self) -> Findings:
        return self._strategy.findings()

    def grouped(self) -> Iterator[RuleAnswer]:
        """The closed answers of the people who have a group."""
        return (a for said in self._said.values() for a in said.values() if a.group is not None)

    def offers(self) -> Iterator[Offer[Rule]]:
        outlook = self._pooled.outlook() if self._pooled else Outlook()
        first: dict[Rule, Offer[Rule]] = {}
        for rank, (rule, people) in zip(OWED_RANKS, self._owed.items(), strict=False):
            # Careless people do not count towards a number.
            heard = len(self._said[rule].keys() - outlook.careless) if people < EVERYONE else 0
            if heard < people:
                first[rule] = Offer(rule, rank, people - heard, 0)
        while self._unscouted:
            self._scout.follow(rule := self._unscouted.pop(), self._said[rule].values())
        for rank, rule in zip(
            COMPARING_RANKS, self._scout.likeliest(outlook.supports), strict=False
        ):
            if self._design.allows(rule):
                first.setdefault(rule, Offer(rule, rank, QUOTA, 0))
        yield from first.values()
        yield from (offer for offer in self._strategy.offers() if offer.question not in first)
