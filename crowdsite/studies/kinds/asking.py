"""What a kind of study gives the shared app, so that it can ask and take answers."""

from collections.abc import Hashable, Sequence
from typing import Any, Protocol

from crowdsite.engine.asking import Chooser
from crowdsite.studies.kinds.prompts import Data, Prompt, QuestionForm
from crowdsite.studies.language.wording import Words
from crowdsite.studies.models import Lease, Participant, Study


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
