"""The form of a vote, and the reply that grades and stores it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.text import Truncator

from crowdsite.analysis import Plain
from crowdsite.studies.kinds.asking import Data, QuestionForm, Reply
from crowdsite.studies.language.wording import Words
from crowdsite.studies.log import sql
from crowdsite.studies.models import Answer, Lease
from filtering.analysis import keys
from filtering.asking.phrases import POINTS
from filtering.models import Item, Known, YesNo

NAME_LENGTH = 60
LONG_TEXT = 400
"""On a phone, a longer item pushes the question out of sight, so it is repeated at the options."""


class Subject(NamedTuple):
    """The rows that a question is about. Storing a vote needs no more of them."""

    item: int
    criterion: int
    is_replaced: bool
    known: int | None
    right_answer: str | None
    name: str
    """The start of the item's title or text."""


def subject_of(lease: Lease) -> Subject:
    (found,) = sql.run(
        """SELECT i.id, c.id, c.retired, k.id, k.answer,
            SUBSTR(COALESCE(NULLIF(i.title, ''), i.text), 1, %s)
        FROM filtering_item i JOIN filtering_criterion c ON c.study_id = i.study_id
        LEFT JOIN filtering_known k ON k.item_id = i.id AND k.criterion_id = c.id
        WHERE i.study_id = %s AND i.number = %s AND c.number = %s AND c.version = %s""",
        *(2 * NAME_LENGTH, lease.study_id, *keys.decode(lease.question)),
    )
    return Subject(*found)


@dataclass(frozen=True)
class VoteReply(Reply):
    value: int
    option: str
    """Its wording."""

    @cached_property
    def subject(self) -> Subject:
        return subject_of(self.lease)

    def is_correct(self) -> bool | None:
        """“Cannot tell” is neither right nor wrong."""
        if not (self.subject.known and self.value) or self.subject.is_replaced:
            return None
        return (self.value > 0) == (self.subject.right_answer == YesNo.YES)

    def feedback(self, words: Words) -> Plain | None:
        if self.lease.purpose != Lease.Purpose.PRACTICE or self.subject.known is None:
            return None
        known = Known.objects.select_related("item", "criterion").get(pk=self.subject.known)
        verdict = words["practice_right" if self.is_correct() else "practice_wrong"]
        answer = words.fill(f"practice_{known.answer}", item=known.item, criterion=known.criterion)
        return {"correct": self.is_correct(), "lines": [verdict, answer, known.explanation]}

    def store(self, answer: Answer) -> None:
        sql.run(
            """INSERT INTO filtering_vote (answer_id, item_id, criterion_id, value, option)
            VALUES (%s, %s, %s, %s, %s)""",
            *(answer.pk, self.subject.item, self.subject.criterion, self.value, self.option),
        )


class VoteForm(QuestionForm):
    template_name = "filtering/vote.html"

    def __init__(self, lease: Lease, words: Words, data: Data) -> None:
        super().__init__(lease, words, data)
        self.labels = {value: words[key] for key, value in POINTS.items()}
        self.fields["vote"] = self.choice(self.labels.items())

    @cached_property
    def item(self) -> Item:
        if not self.lease.question:  # A preview of a study that has no items yet.
            return Item(title=self.words["example_item"])
        number = keys.decode(self.lease.question)[0]
        return sql.instances(Item, "study_id = %s AND number = %s", self.lease.study_id, number)[0]

    def get_context(self) -> dict[str, Any]:
        item, lease = self.item, self.lease
        is_long = len(item.text) > LONG_TEXT or bool(item.image)
        context = {**super().get_context(), "item": item, "is_long": is_long}
        context["scale"] = _scale(tuple(self.labels.items()))
        if item.image and lease.pk:
            where = [lease.participant.scope, item.image]
            context["image"] = reverse("filtering:participant-image", args=where)
        elif item.image:
            context["image"] = reverse("filtering:image", args=[lease.study.slug, item.image])
        return context

    def reply(self) -> VoteReply:
        return self._reply

    @cached_property
    def _reply(self) -> VoteReply:
        value = self.cleaned_data["vote"]
        return VoteReply(self.lease, self.sent(), value, self.labels[value])

    def summary(self) -> str:
        subject = self._reply.subject if self.is_valid() else subject_of(self.lease)
        name = Truncator(subject.name).chars(NAME_LENGTH)
        return f"{name} – {self._reply.option}" if self.is_valid() else name


@lru_cache(maxsize=64)
def _scale(options: tuple[tuple[int, str], ...]) -> str:
    """A study's questions all have the same, and a template's loop is slow."""
    return render_to_string("filtering/scale.html", {"options": options})
