"""Grading and storing a vote."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from crowdsite.analysis import Plain
from crowdsite.studies.kinds.asking import Reply
from crowdsite.studies.language.wording import Words
from crowdsite.studies.log import sql
from crowdsite.studies.models import Answer, Lease
from filtering.analysis import keys
from filtering.models import Known, YesNo

NAME_LENGTH = 60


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
