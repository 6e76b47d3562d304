"""The questions before and after the sitting, as `Study.questionnaire` holds them.

A person's replies are kept by name, and a Likert block's by its items' names: the option's text,
a list of them, a number, a text, or an item's code. None is a skip.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Final

from crowdsite.analysis import Plain
from crowdsite.studies.models import Study

DOES_NOT_APPLY: Final = False
"""The stored reply of someone who chose that."""


class Type(StrEnum):
    CHOICE = "choice"
    SEVERAL = "several"
    NUMBER = "number"
    TEXT = "text"
    LIKERT = "likert"


class When(StrEnum):
    BEFORE = "before"
    AFTER = "after"


@dataclass(frozen=True)
class Question:
    name: str
    text: str
    type: str = Type.TEXT.value
    when: str = When.BEFORE.value
    required: bool = False
    options: Sequence[str] = field(default_factory=list)
    """Of a Likert block, the points of its scale from the lowest."""
    not_applicable: bool = False
    """Whether "Does not apply" is offered too."""

    min: float | None = None
    max: float | None = None
    decimals: bool = False

    items: Sequence[str] = field(default_factory=list)
    reversed: Sequence[int] = field(default_factory=list)
    """Numbers of items, from 1."""
    first_code: int = 1
    score: str = "mean"

    eligible: Sequence[str] = field(default_factory=list)
    """The options that let a person in. With none, all do."""
    eligible_min: float | None = None
    eligible_max: float | None = None

    @property
    def screens(self) -> bool:
        return bool(self.eligible) or (self.eligible_min, self.eligible_max) != (None, None)

    @property
    def codes(self) -> dict[int, str]:
        return dict(enumerate(self.options, self.first_code))

    @property
    def parts(self) -> dict[str, str]:
        """By variable name, a block's items, or the options of which several can be chosen."""
        texts = self.options if self.type == Type.SEVERAL else self.items
        return {f"{self.name}_{number}": text for number, text in enumerate(texts, 1)}

    def table(self) -> Plain:
        """As it is stored, and as a study file has it: without what goes without saying."""
        usual = asdict(Question("", "", type=""))
        return {key: value for key, value in asdict(self).items() if value != usual[key]}


def of(study: Study, when: When | None = None) -> list[Question]:
    questions = (Question(**table) for table in study.questionnaire)
    return [question for question in questions if when in (None, question.when)]
