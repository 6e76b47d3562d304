"""The form of a vote."""

from functools import cached_property
from typing import Any

from django.urls import reverse
from django.utils.text import Truncator

from crowdsite.studies.kinds.asking import Data, QuestionForm
from crowdsite.studies.language.wording import Words
from crowdsite.studies.log import sql
from crowdsite.studies.models import Lease
from filtering.analysis import keys
from filtering.asking.phrases import POINTS
from filtering.asking.votes import NAME_LENGTH, VoteReply, subject_of
from filtering.models import Item

LONG_TEXT = 400
"""On a phone, a longer item pushes the question out of sight, so it is repeated at the options."""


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
