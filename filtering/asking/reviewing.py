"""Giving a member of a review's team their next record, and storing what they say of it."""

from collections import Counter
from datetime import timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Max, QuerySet
from django.utils import timezone

from crowdsite.files.errors import BadInput
from crowdsite.studies.answers import answering, asking, queries
from crowdsite.studies.kinds.asking import Prompt
from crowdsite.studies.log.ledger import locked
from crowdsite.studies.models import Lease, Ledger, Participant, Study
from filtering.analysis import keys
from filtering.analysis.review import key_of
from filtering.engine.team.screening import RANKS
from filtering.engine.team.tally import Choice, Stage
from filtering.models import Item, Judgement, Reviewer, criteria_of, items_of, numbered

LEASES = {Stage.ABSTRACT: timedelta(minutes=5), Stage.FULL_TEXT: timedelta(minutes=45)}
"""After this long a record is offered to someone else. A later vote is still kept."""
REMARKS = ("note", "tags", "study_name")
SPARE_OFFERS = 20
"""So many are read beyond those that are held, for records that have just been withdrawn."""


class Said(NamedTuple):
    """The fields of a `Judgement` that its author gives."""

    choice: Choice
    reason: str = ""
    settles: bool = False
    note: str = ""
    tags: tuple[str, ...] = ()
    study_name: str = ""

    @classmethod
    def of(cls, row: Judgement) -> "Said":
        values = Choice(row.choice), row.reason, row.settles, row.note, tuple(row.tags)
        return cls(*values, row.study_name)


def member(study: Study, user: User) -> Participant | None:
    """None until they have first screened."""
    return study.participants.filter(reviewer__user=user).first()


def paper_of(item: Item) -> list[int]:
    """The ids of this record and of all that were merged into it."""
    paper, level = [item.pk], [item.pk]
    while level := list(Item.objects.filter(duplicate_of__in=level).values_list("pk", flat=True)):
        paper += level
    return paper


def judgements_on(item: Item) -> QuerySet[Judgement]:
    found = Judgement.objects.filter(item__in=paper_of(item)).order_by("answer__seq")
    return found.select_related("answer__participant__reviewer")


def next_record(study: Study, user: User, stage: Stage) -> Item | None:
    """The record that they hold, or else the best that has room. What they put off comes last."""
    with locked(study) as ledger:
        person = _enrolled(study, user, ledger)
        for lease in queries.open_leases(person):
            key = lease.merged_question
            if lease.expires > timezone.now() and keys.decode(key)[1] == stage:
                # A merge can make it a record that they have voted on.
                is_had = person.leases.filter(merged_question=key, outcome=Lease.Outcome.ANSWERED)
                if not is_had.exists() and (item := _screened(study, key)):
                    return item
        if item := _choose(person, ledger, stage):
            lease = _lease(person, item, stage)
            Lease.objects.filter(pk=lease.pk).update(expires=lease.issued + LEASES[stage])
        return item


def _choose(person: Participant, ledger: Ledger, stage: Stage) -> Item | None:
    study, ranks = person.study, RANKS[stage]
    unseen = study.answers.filter(seq__gt=ledger.cursor).values_list("lease__merged_question")
    held = Counter([*asking.live_leases(study).values_list("merged_question"), *unseen])
    of_stage = study.offers.filter(rank__gte=ranks.start, rank__lt=ranks.stop)
    offers = of_stage.order_by("rank").values_list("question", "quota")

    def first_with_room(some: list[tuple[str, int]]) -> Item | None:
        keys_ = (key for key, quota in some if held[(key,)] < quota)
        return next(filter(None, (_screened(study, key) for key in keys_)), None)

    fresh = offers.exclude(question__in=asking.had(person))[: len(held) + SPARE_OFFERS]
    if item := first_with_room(list(fresh)):
        return item
    put_off = person.leases.filter(outcome=Lease.Outcome.SKIPPED).values("merged_question")
    voted = person.leases.filter(outcome=Lease.Outcome.ANSWERED).values("merged_question")
    turns = dict(put_off.annotate(last=Max("turn")).values_list("merged_question", "last"))
    later = offers.filter(question__in=put_off).exclude(question__in=voted)
    return first_with_room(sorted(later, key=lambda offer: turns[offer[0]]))


def judge(item: Item, user: User, stage: Stage, said: Said, *, keep_remarks: bool = False) -> bool:
    """Add it to the log, unless it is what they last said. Says whether it changes their word.

    With `keep_remarks`, what they noted before stays wherever they note nothing now.
    """
    study = item.study
    with locked(study) as ledger:
        study.refresh_from_db(fields=["state"])
        if study.is_draft:
            raise BadInput("Launch the review first.")
        item = _head(numbered(study).get(pk=item.pk))
        person, given = _enrolled(study, user, ledger), judgements_on(item).filter(stage=stage)
        own = given.filter(answer__participant=person, settles=False)
        # A settlement can be outdated by anyone's ballot, and may then be repeated.
        rows = list(given)[-1:] if said.settles else own
        last = {row.item_id: Said.of(row) for row in rows}
        if last and keep_remarks:
            before = list(last.values())[-1]
            kept = {name: getattr(said, name) or getattr(before, name) for name in REMARKS}
            said = said._replace(**kept)
        if set(last.values()) == {said}:
            return False
        # A vote on a paper replaces theirs on each of its records.
        for record in [item.pk] if said.settles else dict.fromkeys([item.pk, *last]):
            lease = _end(_lease(person, item, stage, renew=False), Lease.Outcome.ANSWERED)
            answer = answering.append(ledger, lease, None)
            Judgement.objects.create(answer=answer, item_id=record, stage=stage, **said._asdict())
        queries.save_progress(person)
        return bool(last) and not said.settles


def put_off(item: Item, user: User, stage: Stage) -> None:
    with locked(item.study) as ledger:
        person = _enrolled(item.study, user, ledger)
        _end(_lease(person, item, stage), Lease.Outcome.SKIPPED)
        queries.save_progress(person)


def _enrolled(study: Study, user: User, ledger: Ledger) -> Participant:
    """Colleagues give no consent, so theirs is an empty text."""
    if person := member(study, user):
        return person
    ledger.enrolled += 1
    ledger.save(update_fields=["enrolled"])
    consent, _ = study.consents.get_or_create(version=1, text="")
    person = study.participants.create(
        number=ledger.enrolled, route=Study.Platform.TEAM, consent=consent, background={}, target=0
    )
    Reviewer.objects.create(participant=person, user=user, name=user.get_username())
    return person


def _head(item: Item) -> Item:
    while item.duplicate_of:
        item = item.duplicate_of
    return item


def _screened(study: Study, key: str) -> Item | None:
    return items_of(study).filter(number=keys.decode(key)[0]).first()


def _lease(person: Participant, item: Item, stage: Stage, *, renew: bool = True) -> Lease:
    key = key_of(item.number, stage)
    held = next((each for each in queries.open_leases(person) if each.merged_question == key), None)
    if held and not renew:
        return held
    lines = [[text] for text in criteria_of(person.study).values_list("text", flat=True)]
    return asking.issue(person, Prompt(key, {"lines": lines}), held)


def _end(lease: Lease, outcome: Lease.Outcome) -> Lease:
    lease.participant.turns += 1
    lease.outcome, lease.turn = outcome, lease.participant.turns
    queries.end_lease(lease)
    return lease
