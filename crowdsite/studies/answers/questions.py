"""What every question has in common, and the attention checks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from crowdsite.engine.seeds import uniform
from crowdsite.studies import kinds
from crowdsite.studies.kinds.asking import Data, Prompt, QuestionForm, Reply
from crowdsite.studies.language.wording import Words
from crowdsite.studies.models import Lease, Participant

BATCH = 900
"""Some builds of SQLite take under 1,000 parameters in a statement."""


@dataclass(frozen=True)
class CheckReply(Reply):
    option: int

    def is_correct(self) -> bool:
        return bool(self.option == self.lease.wording["wanted"])


class AttentionForm(QuestionForm):
    template_name = "participants/attention.html"

    def __init__(self, lease: Lease, words: Words, data: Data) -> None:
        super().__init__(lease, words, data)
        self.fields["option"] = self.choice(enumerate(lease.wording["options"]))

    def reply(self) -> Reply:
        return CheckReply(self.lease, self.sent(), self.cleaned_data["option"])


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
    """The next check, if it is due. With `early`, if any is left."""
    study, sitting, given = participant.study, participant.sitting, participant.checks_given
    is_due = sitting.is_check_due(participant.answered, participant.skips, given)
    if not (is_due or (early and given < sitting.checks)):
        return None
    key = f"check {participant.sitting_began}.{participant.checks_given}"
    options = list(kinds.of(study).questions.options(study, words))
    wanted = int(uniform(study.seed, participant.number, key) * len(options))
    lines = [words.parts("attention", option=options[wanted])]
    return Prompt(
        key, {"lines": lines, "options": options, "wanted": wanted}, Lease.Purpose.ATTENTION
    )


def with_key(rows: QuerySet[Any], is_wanted: Callable[[str], bool]) -> Iterator[QuerySet[Any]]:
    """The leases or offers whose key is wanted, in batches. A check's key is not the kind's."""
    own = rows.exclude(purpose=Lease.Purpose.ATTENTION) if rows.model is Lease else rows
    is_wanted = cache(is_wanted)
    found = [pk for pk, key in own.values_list("pk", "question").iterator() if is_wanted(key)]
    for start in range(0, len(found), BATCH):
        yield rows.model.objects.filter(pk__in=found[start : start + BATCH])
