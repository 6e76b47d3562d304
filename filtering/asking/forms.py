"""The form of a vote."""

from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Coalesce, Left, NullIf
from django.urls import reverse
from django.utils.text import Truncator

from crowdsite.analysis import Plain
from crowdsite.studies.kinds.prompts import Data, QuestionForm
from crowdsite.studies.language.wording import Words
from crowdsite.studies.log.statements import Slot, insert, prepared
from crowdsite.studies.models import Answer, Lease
from filtering.analysis import keys
from filtering.asking.phrases import POINTS
from filtering.models import Criterion, Item, Known, Vote, YesNo

NAME_LENGTH = 60
LONG_TEXT = 400
"""On a phone, a longer item pushes the question out of sight, so it is repeated at the options."""


class Ids(NamedTuple):
    """Of the rows that a question is about. Storing a vote needs no more of them."""

    item: int
    criterion: int
    known: int | None
    is_replaced: bool
    name: str
    """The start of the item's title or text."""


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
        return _item(self.lease.study_id, keys.decode(self.lease.question)[0])[0]

    @cached_property
    def _ids(self) -> Ids:
        return Ids(*_ids(self.lease.study_id, *keys.decode(self.lease.question))[0])

    @cached_property
    def known(self) -> Known | None:
        return Known.objects.get(pk=self._ids.known) if self._ids.known else None

    def get_context(self) -> dict[str, Any]:
        context = {**super().get_context(), "item": self.item}
        context["is_long"] = len(self.item.text) > LONG_TEXT or bool(self.item.image)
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
        if not (self.known and vote) or self._ids.is_replaced:
            return None
        return bool((vote > 0) == (self.known.answer == YesNo.YES))

    def summary(self) -> str:
        name = Truncator(self._ids.name).chars(NAME_LENGTH)
        return f"{name} – {self.labels[self.cleaned_data['vote']]}" if self.is_valid() else name

    def feedback(self) -> Plain | None:
        if self.lease.purpose != Lease.Purpose.PRACTICE or self.known is None:
            return None
        verdict = self.words["practice_right" if self.is_correct() else "practice_wrong"]
        answer = self.words.fill(
            f"practice_{self.known.answer}", item=self.item, criterion=self.known.criterion
        )
        return {"correct": self.is_correct(), "lines": [verdict, answer, self.known.explanation]}

    def store(self, answer: Answer) -> None:
        value = self.cleaned_data["vote"]
        vote = Vote(answer=answer, item_id=self._ids.item, criterion_id=self._ids.criterion)
        vote.value, vote.option = value, self.labels[value]
        insert(vote)


@prepared
def _item(study: Slot, number: Slot) -> QuerySet[Item]:
    return Item.objects.filter(study=study, number=number).defer("columns", "ris")


@prepared
def criterion_version(study: Slot, number: Slot, version: Slot) -> QuerySet[Criterion]:
    return Criterion.objects.filter(study=study, number=number, version=version)


@prepared
def _ids(study: Slot, item: Slot, number: Slot, version: Slot) -> QuerySet[Criterion, Any]:
    items = Item.objects.filter(study=study, number=item).values("pk")
    name = Left(
        Coalesce(NullIf("title", Value("")), "text", output_field=TextField()), 2 * NAME_LENGTH
    )
    names = items.values_list(name)
    known = Known.objects.filter(item=Subquery(items), criterion=OuterRef("pk")).values("pk")
    criteria = Criterion.objects.filter(study=study, number=number, version=version)
    return criteria.values_list(Subquery(items), "pk", Subquery(known), "retired", Subquery(names))
