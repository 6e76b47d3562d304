"""Which answers count. The analysis decides that, and every page and file asks here."""

from collections import Counter

from django.db.models import QuerySet

from crowdsite.analysis import BaseDecisions, Reason, Results
from crowdsite.studies.models import Answer, Lease, Participant, Study
from crowdsite.studies.participants import attendance

Purpose = Lease.Purpose
OUTSIDE_THE_LOG = {
    Purpose.PRACTICE.value: Reason.PRACTICE,
    Purpose.ATTENTION.value: Reason.ATTENTION,
    Purpose.CONFIRM.value: Reason.CONFIRM,
    Purpose.WAVE.value: Reason.WAVE,
}


def logged(study: Study, purpose: Purpose = Purpose.QUESTION) -> QuerySet[Answer]:
    """What the analysis is given, in order."""
    return Answer.objects.filter(study=study, purpose=purpose, undone=False).order_by("seq")


def decisions_on_people(study: Study) -> BaseDecisions:
    people = study.participants.order_by("number").values_list("number", flat=True)
    marked = {mark: list(people.filter(**{mark: True})) for mark in ("left_out", "trusted")}
    return BaseDecisions.model_validate({**marked, "attendance": attendance.of(study)})


class Counting:
    def __init__(self, results: Results) -> None:
        self._aside = {
            seq: why for why, numbers in results.set_aside.items() for seq in numbers.tolist()
        }

    def why_not(self, seq: int, purpose: str = Purpose.QUESTION, undone: bool = False) -> str:
        """Empty for an answer that counts."""
        return Reason.UNDONE if undone else OUTSIDE_THE_LOG.get(purpose) or self._aside.get(seq, "")

    def why_not_this(self, answer: Answer) -> str:
        return self.why_not(answer.seq, answer.purpose, answer.undone)

    def reasons(self) -> list[tuple[str, int]]:
        """How many of the logged answers do not count, for each reason."""
        return Counter(map(str, self._aside.values())).most_common()


def is_screened_out(results: Results, person: Participant) -> bool:
    return bool(results.people.get(str(person.number), {}).get("doubt")) and not person.trusted
