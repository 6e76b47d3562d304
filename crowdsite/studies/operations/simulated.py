"""Storing a simulated crowd's answers in bulk, for the demos and for benchmarks."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import F
from django.utils import timezone

from crowdsite.studies.kinds.asking import Prompt
from crowdsite.studies.log.ledger import locked, save_and_wake
from crowdsite.studies.models import Answer, Lease, Participant, Study
from crowdsite.studies.participants.enrolment import current_consent

NOMINAL_SECONDS = 8.0


class Reply(NamedTuple):
    person: int
    """Their participant number, from 1."""
    prompt: Prompt
    merged_question: str


def append(study: Study, replies: Sequence[Reply]) -> list[Answer]:
    """The caller stores what each answer says, in the same transaction."""
    assert study.simulated
    now = timezone.now()
    with locked(study) as ledger:
        consent = current_consent(study)
        numbers = {reply.person for reply in replies}
        Participant.objects.bulk_create(
            [
                Participant(
                    study=study,
                    number=number,
                    consent=consent,
                    background={},
                    target=study.questions,
                    is_out=True,
                    exit=Participant.Exit.FINISHED,
                )
                for number in sorted(numbers)
            ],
            ignore_conflicts=True,
        )
        people = dict(study.participants.values_list("number", "pk"))
        for number, count in Counter(reply.person for reply in replies).items():
            Participant.objects.filter(pk=people[number]).update(paid=F("paid") + count)
        leases = Lease.objects.bulk_create(
            Lease(
                study=study,
                participant_id=people[reply.person],
                question=reply.prompt.key,
                merged_question=reply.merged_question,
                wording=reply.prompt.wording,
                holds_place=True,
                issued=now,
                expires=now,
                outcome=Lease.Outcome.ANSWERED,
                turn=0,
            )
            for reply in replies
        )
        answers = Answer.objects.bulk_create(
            Answer(
                study=study,
                seq=seq,
                lease=lease,
                participant_id=lease.participant_id,
                purpose=lease.purpose,
                at=now,
                seconds=NOMINAL_SECONDS,
            )
            for seq, lease in enumerate(leases, ledger.last_seq + 1)
        )
        ledger.last_seq += len(answers)
        ledger.spent += len(answers)
        ledger.enrolled = max([ledger.enrolled, *numbers])
        save_and_wake(study, ledger)
    return answers
