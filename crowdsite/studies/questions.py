"""What every question has in common, and the attention checks."""

from collections.abc import Iterable, Mapping
from copy import copy
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from django import forms
from django.utils import timezone

from crowdsite.analysis import Plain
from crowdsite.engine.seeds import uniform
from crowdsite.studies import kinds
from crowdsite.studies.models import Answer, Lease, Participant
from crowdsite.studies.wording import Words

Data: TypeAlias = Mapping[str, Any] | None


class Prompt(NamedTuple):
    """A question, ready to be leased."""

    key: str
    wording: Plain
    """Exactly what is shown. "lines" holds its sentences, each as `Words.parts` gives them."""
    purpose: Lease.Purpose = Lease.Purpose.QUESTION


class QuestionForm(forms.Form):
    """The fields of one question."""

    def __init__(self, lease: Lease, words: Words, data: Data) -> None:
        super().__init__(data, initial=dict(lease.sent))
        self.lease, self.words = lease, words

    def get_context(self) -> dict[str, Any]:
        return {"form": self, "words": self.words, "lease": self.lease, **self.lease.wording}

    def choice(self, options: Iterable[tuple[int, str]], *, required: bool = True) -> forms.Field:
        return copy(_choice_field(tuple(options), required, self.words["choose_error"]))

    def is_correct(self) -> bool | None:
        """Where the right answer is known, whether this is it."""
        return None

    def feedback(self) -> Plain | None:
        """What to tell the participant about this answer: "correct" and "lines"."""
        return None

    def store(self, answer: Answer) -> None:
        """Save what was said."""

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


class AttentionForm(QuestionForm):
    template_name = "participants/attention.html"

    def __init__(self, lease: Lease, words: Words, data: Data) -> None:
        super().__init__(lease, words, data)
        self.fields["option"] = self.choice(enumerate(lease.wording["options"]))

    def is_correct(self) -> bool:
        return bool(self.cleaned_data["option"] == self.lease.wording["wanted"])


def form_for(lease: Lease, words: Words, data: Data = None) -> QuestionForm:
    if lease.purpose == Lease.Purpose.ATTENTION:
        return AttentionForm(lease, words, data)
    return kinds.of(lease.study).questions.form(lease, words, data)


def prompt_again(lease: Lease, words: Words) -> Prompt | None:
    """Its question in today's wording. None if that is no longer asked."""
    if lease.purpose == Lease.Purpose.ATTENTION:
        return Prompt(lease.question, lease.wording, Lease.Purpose.ATTENTION)
    prompt = kinds.of(lease.study).questions.again(lease, words)
    return prompt._replace(purpose=Lease.Purpose(lease.purpose)) if prompt else None


def may_show(lease: Lease, words: Words, *, was_open: bool) -> bool:
    """Whether its question is still asked. If so, this copy of the lease gets today's wording.

    Withdrawing a question expires its open leases, so one that is still live needs no look.
    """
    if was_open and lease.expires > timezone.now():
        return True
    if prompt := prompt_again(lease, words):
        lease.wording = {**lease.wording, **prompt.wording}
    return prompt is not None


def attention_check(participant: Participant, words: Words, early: bool = False) -> Prompt | None:
    """The checks are spread evenly through a sitting. A skip brings the next one nearer too."""
    study, checks = participant.study, participant.study.attention_checks
    place = participant.target * (participant.checks_given + 1) // (checks + 1)
    is_due = early or participant.answered + participant.skips >= place
    if participant.checks_given >= checks or not is_due:
        return None
    key = f"check {participant.sitting_began}.{participant.checks_given}"
    options = list(kinds.of(study).questions.options(study, words))
    wanted = int(uniform(study.seed, participant.number, key) * len(options))
    lines = [words.parts("attention", option=options[wanted])]
    return Prompt(
        key, {"lines": lines, "options": options, "wanted": wanted}, Lease.Purpose.ATTENTION
    )
