"""What a kind of study gives the shared app, so that it can ask and take answers."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Protocol, TypeAlias

from django import forms

from crowdsite.analysis import Plain
from crowdsite.engine.asking import Chooser
from crowdsite.studies.language.wording import Words
from crowdsite.studies.models import Answer, Lease, Participant, Study, Wave

Data: TypeAlias = Mapping[str, Any] | None


class Prompt(NamedTuple):
    """A question, ready to be leased."""

    key: str
    wording: Plain
    """Exactly what is shown. "lines" holds its sentences, each as `Words.parts` gives them."""
    purpose: Lease.Purpose = Lease.Purpose.QUESTION


@dataclass(frozen=True)
class Reply:
    """What a participant says to one question. Its methods run with the ledger locked."""

    lease: Lease
    sent: Mapping[str, str]
    """As it was entered, to tell a retry from another answer, and to refill after an undo."""

    def is_correct(self) -> bool | None:
        """Where the right answer is known, whether this is it."""
        return None

    def feedback(self, words: Words) -> Plain | None:
        """What to tell the participant about it: "correct" and "lines"."""
        return None

    def store(self, answer: Answer) -> None:
        """Save what was said, in the kind's own table."""


class QuestionForm(forms.Form):
    """The fields of one question."""

    def __init__(self, lease: Lease, words: Words, data: Data) -> None:
        super().__init__(data, initial=dict(lease.sent))
        self.lease, self.words = lease, words

    def get_context(self) -> dict[str, Any]:
        return {"form": self, "words": self.words, "lease": self.lease, **self.lease.wording}

    def choice(self, options: Iterable[tuple[int, str]], *, required: bool = True) -> forms.Field:
        return copy(_choice_field(tuple(options), required, self.words["choose_error"]))

    def reply(self) -> Reply:
        """What a valid form says."""
        raise NotImplementedError

    def sent(self) -> dict[str, str]:
        """The fields of a bound form that hold anything."""
        values = ((name, str(self.data.get(name, ""))) for name in self.fields)
        return {name: value for name, value in values if value}

    def summary(self) -> str:
        """The question in a few words, and the answer if the form is valid."""
        return ""


@lru_cache(maxsize=256)
def _choice_field(options: tuple[tuple[int, str], ...], required: bool, error: str) -> forms.Field:
    """Each answer needs two forms, and Django is slow to build their choices."""
    return forms.TypedChoiceField(
        choices=[(str(value), label) for value, label in options],
        coerce=int,
        empty_value=None,
        required=required,
        error_messages={"required": error, "invalid_choice": error},
    )


class Questions(Protocol):
    """Asking. A question is stored as a short key, which only its kind can read."""

    def decode(self, key: str) -> Hashable:
        """The engine's form of a question."""

    def chooser(self, study: Study) -> Chooser[Any]: ...

    def fixed_question(self, participant: Participant, words: Words) -> Prompt | None:
        """A question that this person gets now whatever the engine offers, such as practice."""

    def practice_length(self, study: Study) -> int:
        """How many practice questions a new participant gets."""

    def prompt(self, study: Study, key: str, words: Words) -> Prompt: ...

    def again(self, lease: Lease, words: Words) -> Prompt | None:
        """A lease's question as it is worded now. None if it has been withdrawn or replaced."""

    def form(self, lease: Lease, words: Words, data: Data) -> QuestionForm: ...

    def options(self, study: Study, words: Words) -> Sequence[str]:
        """Answers of the kind that participants are used to, for an attention check."""

    def example(self, words: Words) -> Sequence[str]:
        """A made-up question with its answer, for the instructions, as `Words.parts` gives it."""

    def samples(self, study: Study, words: Words) -> Sequence[Prompt]:
        """One question of each shape, for previews."""


class Confirmation(Protocol):
    """A round in which new people get set questions. Only they have the cohort `confirm`."""

    def length(self, study: Study) -> int:
        """How many set questions each of them gets."""

    def is_over(self, study: Study) -> bool: ...

    def note_finish(self, study: Study) -> None:
        """One of them has reached the last page. The ledger is locked."""


class Waves(Protocol):
    """Later rounds for the same people, who get them as `Questions.fixed_question`."""

    def length(self, wave: Wave) -> int:
        """How many set questions each of them gets."""
