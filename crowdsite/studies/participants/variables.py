"""What people said about themselves, and their links' parameters, as variables for statistics."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum
from fractions import Fraction
from statistics import fmean
from typing import TypeAlias

from crowdsite.analysis import Plain
from crowdsite.studies.models import Participant, Study
from crowdsite.studies.participants import questionnaire
from crowdsite.studies.participants.questionnaire import DOES_NOT_APPLY, Question, Type, When

FIELDS = ("background", "afterwards", "parameters", "has_place", "exit")
"""All that `values` reads of a participant."""
CHOSEN = {0: "Not chosen", 1: "Chosen"}
ENOUGH_ITEMS = Fraction(4, 5)
"""A score needs this share of its items. The others count as the person's mean."""


class Level(StrEnum):
    NOMINAL = "nominal"
    ORDINAL = "ordinal"
    SCALE = "scale"
    TEXT = "text"


class Missing(Enum):
    NOT_ASKED = "not asked"
    """They stopped before it, it was added after them, or their link had no such parameter."""
    SKIPPED = "skipped"
    NOT_APPLICABLE = "not applicable"
    """They said so, or they were turned away and their replies were not kept."""


Value: TypeAlias = int | float | str | Missing


@dataclass(frozen=True)
class Variable:
    name: str
    """At most 23 lower-case letters, digits and underscores, and safe in SPSS, Stata and R."""
    label: str
    level: Level
    labels: Mapping[int, str] = field(default_factory=dict)
    """By code, for a nominal or an ordinal one. Its values are these codes."""
    question: Question | None = None
    """None for a parameter of the link."""

    @property
    def is_known_before(self) -> bool:
        return self.question is None or self.question.when == When.BEFORE


def variables(study: Study) -> list[Variable]:
    asked = (each for question in questionnaire.of(study) for each in variables_of(question))
    linked = (Variable(name, f"Link parameter {name}", Level.TEXT) for name in study.parameters)
    return [*asked, *linked]


def variables_of(question: Question) -> Iterator[Variable]:
    name, text = question.name, question.text
    if question.type == Type.CHOICE:
        yield Variable(name, text, Level.NOMINAL, question.codes, question)
    elif question.type == Type.SEVERAL:
        for part, option in question.parts.items():
            yield Variable(part, f"{text} [{option}]", Level.NOMINAL, CHOSEN, question)
    elif question.type == Type.LIKERT:
        for number, (part, item) in enumerate(question.parts.items(), 1):
            label = item + " [reversed in the score]" * (number in question.reversed)
            yield Variable(part, label, Level.ORDINAL, question.codes, question)
        yield Variable(name, f"{text} [{question.score} score]", Level.SCALE, {}, question)
    else:
        level = Level.SCALE if question.type == Type.NUMBER else Level.TEXT
        yield Variable(name, text, level, {}, question)


def values(study: Study, participant: Participant) -> dict[str, Value]:
    """By name, one for each of `variables`. An item is as it was answered, never reversed."""
    replies = (participant.background or {}) | (participant.afterwards or {})
    found: dict[str, Value] = {}
    for question in questionnaire.of(study):
        found |= values_of(question, replies)
    for name in study.parameters:
        found[name] = participant.parameters.get(name, Missing.NOT_ASKED)
    if participant.exit in Participant.TURNED_AWAY:
        return dict.fromkeys(found, Missing.NOT_APPLICABLE)
    return found


def values_of(question: Question, replies: Plain) -> dict[str, Value]:
    name = question.name
    if question.type == Type.LIKERT:
        items = {part: _missing(replies, part) or replies[part] for part in question.parts}
        return {**items, name: _score(question, list(items.values()))}
    missing = _missing(replies, name)
    if question.type == Type.SEVERAL:
        parts = question.parts.items()
        return {part: missing or int(option in replies[name]) for part, option in parts}
    if question.type == Type.CHOICE and not missing:
        return {name: question.options.index(replies[name]) + question.first_code}
    return {name: missing or replies[name]}


def in_words(variable: Variable, value: Value) -> str | float | None:
    """A choice as its option, and anything else as it is. None if it is missing."""
    if isinstance(value, Missing):
        return None
    is_choice = variable.question is not None and variable.question.type == Type.CHOICE
    return variable.labels[int(value)] if is_choice else value


def _missing(replies: Plain, name: str) -> Missing | None:
    if name not in replies:
        return Missing.NOT_ASKED
    if replies[name] is DOES_NOT_APPLY:
        return Missing.NOT_APPLICABLE
    return Missing.SKIPPED if replies[name] is None else None


def _score(block: Question, items: list[Value]) -> Value:
    ends = min(block.codes) + max(block.codes)
    given = [
        ends - code if number in block.reversed else code
        for number, code in enumerate(items, 1)
        if isinstance(code, int)
    ]
    if len(given) < ENOUGH_ITEMS * len(items):
        reasons = (Missing.NOT_ASKED, Missing.SKIPPED, Missing.NOT_APPLICABLE)
        return next(reason for reason in reasons if reason in items)
    return round(fmean(given) * (len(items) if block.score == "sum" else 1), 6)
