"""Each kind's example as an open study, beside a finished twin with simulated answers."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import F
from django.utils import timezone

from crowdsite.analysis import Plain
from crowdsite.studies import kinds
from crowdsite.studies.design import lifecycle, studyfile
from crowdsite.studies.kinds.asking import Prompt
from crowdsite.studies.log.ledger import locked, save_and_wake, set_state
from crowdsite.studies.models import Answer, Lease, Participant, Study
from crowdsite.studies.participants.enrolment import current_consent
from crowdsite.studies.results import forecasts
from crowdsite.studies.results.recomputing import recompute

TWIN_SEED = 1
NOMINAL_SECONDS = 8.0


def example(kind: kinds.Kind) -> Plain:
    return studyfile.parse(kind.example.read_bytes(), kind.example.name)


def add_demos() -> None:
    for kind in kinds.with_participants().values():
        slug, document = kind.example.stem, example(kind)
        if not Study.objects.filter(slug=slug).exists():
            study = studyfile.create({**document, "slug": slug})
            recompute(study)
            lifecycle.move(study, Study.State.OPEN, by="")
        # A twin that is still a draft was interrupted while it was being filled.
        Study.objects.filter(slug=f"{slug}-simulated", simulated=True, launched=None).delete()
        if not Study.objects.filter(slug=f"{slug}-simulated").exists():
            title = f"{document['title']} (simulated)"
            twin = studyfile.create(
                {**document, "slug": f"{slug}-simulated", "title": title, "seed": TWIN_SEED}
            )
            twin.simulated = True
            twin.save(update_fields=["simulated"])
            kind.simulate_example(twin)
            set_state(twin, Study.State.CLOSED, ending=Study.Ending.BY_HAND)
            with locked(twin) as ledger:  # A draft gets none, and no further answer will come.
                forecasts.renew(twin, ledger)


class Reply(NamedTuple):
    person: int
    """Their participant number, from 1."""
    prompt: Prompt
    merged_question: str


def append_simulated(study: Study, replies: Sequence[Reply]) -> list[Answer]:
    """In bulk, for benchmarks too. The caller stores what each says, in the same transaction."""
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
