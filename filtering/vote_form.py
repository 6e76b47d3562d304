"""The form of a vote."""

from functools import cached_property
from typing import Any

from django.http import QueryDict
from django.urls import reverse

from crowdsite.analysis import Plain
from crowdsite.studies.models import Answer, Lease
from crowdsite.studies.questions import QuestionForm
from crowdsite.studies.wording import Words
from filtering import keys
from filtering.models import Criterion, Item, Known, Vote, YesNo
from filtering.phrases import POINTS


class VoteForm(QuestionForm):
    template_name = "filtering/vote.html"

    def __init__(self, lease: Lease, words: Words, data: QueryDict | None) -> None:
        super().__init__(lease, words, data)
        self.labels = {value: words[key] for key, value in POINTS.items()}
        self.fields["vote"] = self.choice(self.labels.items())

    @cached_property
    def item(self) -> Item:
        if not self.lease.question:  # A preview of a study that has no items yet.
            return Item(title=self.words["example_item"])
        items = self.lease.study.all_items.defer("columns", "ris")
        return items.get(number=keys.decode(self.lease.question)[0])

    @cached_property
    def criterion(self) -> Criterion:
        _, number, version = keys.decode(self.lease.question)
        return self.lease.study.all_criteria.get(number=number, version=version)

    @cached_property
    def known(self) -> Known | None:
        return next(iter(Known.objects.filter(item=self.item, criterion=self.criterion)), None)

    def get_context(self) -> dict[str, Any]:
        context = {**super().get_context(), "item": self.item}
        if self.item.image and self.lease.pk:
            where = [self.lease.participant.scope, self.item.image]
            context["image"] = reverse("filtering:participant-image", args=where)
        elif self.item.image:
            context["image"] = reverse(
                "filtering:image", args=[self.lease.study.slug, self.item.image]
            )
        return context

    def is_correct(self) -> bool | None:
        """“Cannot tell” is neither right nor wrong."""
        vote = self.cleaned_data["vote"]
        return (vote > 0) == (self.known.answer == YesNo.YES) if self.known and vote else None

    def feedback(self) -> Plain | None:
        if self.lease.purpose != Lease.Purpose.PRACTICE or self.known is None:
            return None
        verdict = self.words["practice_right" if self.is_correct() else "practice_wrong"]
        answer = self.words.fill(
            f"practice_{self.known.answer}", item=self.item, criterion=self.criterion
        )
        return {"correct": self.is_correct(), "lines": [verdict, answer, self.known.explanation]}

    def store(self, answer: Answer) -> None:
        value = self.cleaned_data["vote"]
        Vote.objects.create(
            answer=answer,
            item=self.item,
            criterion=self.criterion,
            value=value,
            option=self.labels[value],
        )
