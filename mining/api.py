"""The mining engine from Python, on answers in hand or as a live study. See docs/python.md."""

from collections import ChainMap
from collections.abc import Hashable, Iterable, Mapping, MutableMapping, Sized
from dataclasses import replace
from itertools import chain
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from crowdsite.analysis import Plain, fold
from crowdsite.engine.asking import Pause
from crowdsite.engine.desk import Desk
from crowdsite.engine.sitting import USUAL_SITTING, Sitting
from crowdsite.files.errors import BadInput
from crowdsite.files.lists import folded, spaced
from crowdsite.own_data import checked, own_row, own_rows
from mining.analysis import table
from mining.analysis.fold import design_of
from mining.analysis.own_answers import comparison, means
from mining.analysis.values import Decisions, Settings
from mining.analysis.vocabulary import Vocabulary
from mining.engine.design import EVERYONE, Design
from mining.engine.findings import Findings
from mining.engine.groups.differences import Difference
from mining.engine.rules import OPEN, Rule, RuleAnswer
from mining.engine.strategies import DEFAULT_STRATEGY, chooser, miner

LEASE_ANSWERS = 200
"""A question that is still out after so many other answers is taken for abandoned."""


def _as_terms(side: object) -> list[str]:
    terms = list(side) if isinstance(side, Iterable) and not isinstance(side, str) else [side]
    if any(term is None or term != term or not spaced(str(term)) for term in terms):
        raise ValueError("a term or a list of terms, none of them blank")
    return sorted(map(str, terms))


def _spelled(terms: Iterable[str], spellings: MutableMapping[str, str]) -> list[str]:
    """As on the site, case and spacing make no new term. `spellings` keeps the first of each."""
    return [spellings.setdefault(folded(term), spaced(term)) for term in terms]


Share = Annotated[float, Field(strict=True, ge=0, le=1, description="a number from 0 to 1")]
Terms = Annotated[list[str], BeforeValidator(_as_terms)]


class OwnRule(BaseModel):
    condition: Terms = Field(alias="if")
    outcome: Terms = Field(alias="then")

    def spelled_as(self, spellings: MutableMapping[str, str]) -> Self:
        sides = {side: _spelled(getattr(self, side), spellings) for side in OwnRule.model_fields}
        return self.model_copy(update=sides)

    def rule(self, place: str, max_size: int, *, may_stand_alone: bool = False) -> Rule:
        """A term that stands alone is asked only how often it holds."""
        named = self.condition + self.outcome
        has_sides = self.condition and (self.outcome or may_stand_alone)
        if not (has_sides and len(set(named)) == len(named) <= max_size):
            raise BadInput(
                f"{place}: a rule has two sides, and at most {max_size} different terms."
            )
        return (
            Rule.of(self.condition, self.outcome) if self.outcome else Rule.of((), self.condition)
        )


class OwnAnswer(OwnRule):
    participant: Hashable = Field(description="a number or a text")
    frequency: Share
    confidence: Share
    open: bool = Field(False, description="true or false")

    @model_validator(mode="before")
    @classmethod
    def _only_an_outcome_needs_a_confidence(cls, cells: Plain) -> Plain:
        then = cells.get("then", ())
        has_outcome = not isinstance(then, Sized) or len(then) > 0
        return cells if cells.get("frequency") and has_outcome else {**cells, "confidence": 0}

    def answer(self, person: int, rule: Rule) -> RuleAnswer:
        follows = self.confidence if self.frequency and self.outcome else None
        return RuleAnswer(person, rule, self.frequency, follows, self.open)


class OwnHypothesis(OwnRule):
    people: Annotated[int, Field(strict=True, ge=1, lt=EVERYONE)] | Literal["everyone"] | None = (
        Field(None, description='a whole number from 1, or "everyone"')
    )


class Visitor(BaseModel):
    participant: Hashable = Field(description="a number or a text")
    group: Hashable = Field(None, description="a number or a text")


class SurveyOptions(Settings):
    sitting: int = Field(ge=1, description="a whole number from 1")
    terms: Terms
    rules: list[OwnHypothesis]


def mine(
    answers: Iterable[Plain],
    support: float,
    confidence: float,
    *,
    max_size: int = 3,
    strategy: str = DEFAULT_STRATEGY,
) -> list[dict[str, Any]]:
    """A row for each rule, most probable first, with the estimates of a study's results.csv.

    An answer has a `participant`, `if` and `then` (a term or a list of terms), a `frequency`, and
    unless that is 0, a `confidence`. `open` is true where the person named the rule themselves.
    """
    options = {"support": support, "confidence": confidence, "max_size": max_size}
    # The check for careless answers knows only the site's dropdowns.
    settings = checked(Settings, {**options, "strategy": strategy, "screen": False})
    people: dict[Hashable, int] = {}
    log = [
        row.answer(people.setdefault(row.participant, len(people) + 1), row.rule(place, max_size))
        for place, row in own_rows(OwnAnswer, answers)
    ]
    asked = dict.fromkeys(answer.rule for answer in log if not answer.volunteered)
    findings = fold(miner(_design(settings, (), asked)), log).findings()
    return _rows(findings, (answer.rule for answer in log))


class Survey:
    """An adaptive study, as the site runs it: `ask` for a question, and `tell` the answer.

    `terms` are known from the start, and `rules` are listed hypotheses, each with `if` and `then`,
    and perhaps the `people` that it is put to: a number, or "everyone". Every term that a
    participant names counts at once, as if it were approved.
    """

    def __init__(
        self,
        support: float,
        confidence: float,
        *,
        seed: int = 0,
        terms: Iterable[str] = (),
        rules: Iterable[Plain] = (),
        max_size: int = 3,
        sitting: int = USUAL_SITTING.length,
        screen: bool = True,
        strategy: str = DEFAULT_STRATEGY,
    ) -> None:
        given = {
            "support": support,
            "confidence": confidence,
            "seed": seed,
            "terms": terms,
            "rules": [rules] if isinstance(rules, Mapping) else rules,
            "max_size": max_size,
            "sitting": sitting,
            "screen": screen,
            "strategy": strategy,
        }
        options = checked(SurveyOptions, given, "Survey")
        self._spellings: dict[str, str] = {}
        terms = _spelled(options.terms, self._spellings)
        listed = {
            each.spelled_as(self._spellings).rule("rules", max_size): each.people
            for each in options.rules
        }
        owed = tuple((r, EVERYONE if n == "everyone" else n) for r, n in listed.items() if n)
        self._design = design = replace(_design(options, terms, listed), owed=owed)
        self._miner, self._sitting = miner(design), Sitting(options.sitting)
        self._desk = Desk(self._miner, chooser(design), design.seed, self._sitting)
        self._people: dict[Hashable, int] = {}
        self._groups: dict[int, Hashable] = {}
        self._asked_at: dict[int, int] = {}
        self._log: list[RuleAnswer] = []

    def ask(self, participant: Hashable, group: Hashable = None) -> dict[str, Any] | None:
        """Their next question, or None if there is none for them now.

        Asking again without an answer skips the last one. One sitting follows another. Once
        people have a `group`, some questions go to the rules on which the groups may differ.
        """
        visitor = own_row(Visitor, {"participant": participant, "group": group}, "The question")
        person = self._number(visitor.participant)
        if visitor.group is not None:
            self._groups[person] = visitor.group
        if self._asked_at.pop(person, None) is not None:
            self._desk.take(person, None)
        if (visit := self._desk.visits.get(person)) and self._sitting.is_over(visit.answers):
            self._desk.leave(person)
        question = self._desk.lease(person)
        if isinstance(question, Pause):
            return None
        self._asked_at[person] = len(self._log)
        if question == OPEN:
            return {"open": True}
        sides = question if question.condition else question[::-1]
        return {"open": False, "if": list(sides[0]), "then": list(sides[1])}

    def tell(self, answer: Plain) -> None:
        """Take an answer, as `mine` does. A faulty one raises `BadInput`, and changes nothing."""
        new: dict[str, str] = {}
        row = own_row(OwnAnswer, answer, place := "The answer")
        row = row.spelled_as(ChainMap(new, self._spellings))
        rule = row.rule(place, self._design.max_size, may_stand_alone=not row.open)
        self._spellings |= new
        person = self._number(row.participant)
        self._log.append(replace(row.answer(person, rule), group=self._groups.get(person)))
        self._asked_at.pop(person, None)
        self._desk.take(person, self._log[-1])
        self._desk.catch_up()
        expired = len(self._log) - LEASE_ANSWERS
        for gone in [who for who, asked_at in self._asked_at.items() if asked_at <= expired]:
            del self._asked_at[gone]
            self._desk.release(self._desk.leave(gone))

    def rules(self) -> list[dict[str, Any]]:
        """The rows of `mine`, without the people whom the screen leaves out."""
        listed = Rule(self._design.terms, ()), *self._design.rules
        return _rows(self._miner.findings(), chain(listed, (each.rule for each in self._log)))

    def left_out(self) -> dict[Hashable, str]:
        """The participants whom the screen takes for careless, each with the reason."""
        names = list(self._people)
        return {names[flag.person - 1]: flag.reason for flag in self._miner.findings().careless}

    def differences(self) -> list[dict[str, Any]]:
        """A row for each rule that five people of each of two groups answered, clearest first."""
        careless = {flag.person for flag in self._miner.findings().careless}
        groups = {who: group for who, group in self._groups.items() if who not in careless}
        fixed = [rule for rule, people in self._design.owed if people == EVERYONE]
        compared = comparison(self._log, fixed, groups)
        return [_compared(each) for each in map(compared.difference, compared.tested) if each]

    def _number(self, participant: Hashable) -> int:
        return self._people.setdefault(participant, len(self._people) + 1)


def _design(settings: Settings, terms: Iterable[str], rules: Iterable[Rule]) -> Design:
    empty = design_of(settings, Decisions(rules=[], terms=[]), Vocabulary([]))
    return replace(empty, terms=tuple(dict.fromkeys(terms)), rules=tuple(dict.fromkeys(rules)))


def _sides(rule: Rule) -> dict[str, list[str]]:
    return {"if": list(rule.condition), "then": list(rule.outcome)}


def _compared(found: Difference) -> dict[str, Any]:
    groups = {
        name: {"people": figures.people, **means(figures)}
        for name, figures in found.groups.items()
        if figures.people
    }
    gap = {"group": found.group, **means(found)}
    verdict = {"p": found.p_value, "differs": found.differs}
    return {**_sides(found.rule), "groups": groups, "difference": gap, **verdict}


def _rows(findings: Findings, named: Iterable[Rule]) -> list[dict[str, Any]]:
    """A rule's name gives its terms in the order in which they were first `named`."""
    vocabulary = Vocabulary.of_texts(chain.from_iterable(chain(*rule) for rule in named))
    rows = table.rows(table.columns(findings, vocabulary), vocabulary.texts)
    return [
        {**row, **_sides(each.rule)} for row, each in zip(rows, findings.estimates, strict=True)
    ]
