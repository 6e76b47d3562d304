"""Who gets a place: eligibility rules and quotas, and the replies that they rest on."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from crowdsite.analysis import Plain
from crowdsite.studies.log.ledger import locked, rebuild_after
from crowdsite.studies.models import Browser, Lease, Link, Participant, Study
from crowdsite.studies.participants import attendance, groups, platforms, questionnaire
from crowdsite.studies.participants.questionnaire import Question, Type, When
from crowdsite.studies.participants.variables import Variable

Cohort, Exit = Participant.Cohort, Participant.Exit
MAX_PARAMETER = 100
STORED_IN = {When.BEFORE: "background", When.AFTER: "afterwards"}


class Quota(NamedTuple):
    variable: Variable
    group: str
    places: int
    taken: int


def parameters_in(study: Study, query: Mapping[str, str]) -> dict[str, str] | None:
    """Those that the study names, in any case. None if one is too long to be stored."""
    wanted = set(study.parameters) - platforms.id_names(study)
    found = {
        name.lower(): "".join(filter(str.isprintable, " ".join(value.split())))
        for name, value in query.items()
        if name.lower() in wanted
    }
    if any(len(value) > MAX_PARAMETER for value in found.values()):
        return None
    return {name: value for name, value in found.items() if value}


def is_selective(study: Study) -> bool:
    """Whether consent alone earns no place."""
    return bool(study.quotas) or any(each.screens for each in questionnaire.of(study))


def store(browser: Browser, when: When, replies: Plain) -> bool:
    """Only the first sending counts. False if other replies are stored."""
    participant, field = browser.participant, STORED_IN[when]
    kept = {} if participant.is_test else replies
    with locked(participant.study):
        stored = Participant.objects.filter(pk=participant.pk).first()
        if stored is None:  # They were erased this moment.
            return False
        if getattr(stored, field) is None:
            setattr(stored, field, kept)
            stored.save(update_fields=[field])
            browser.replied = [*browser.replied, field]
            browser.save(update_fields=["replied"])
            if when == When.BEFORE:
                decide(stored, replies)
        for name in (field, "has_place", "group", *Participant.PROGRESS):
            setattr(participant, name, getattr(stored, name))
    return participant.is_turned_away or getattr(participant, field) == kept


def decide(participant: Participant, replies: Plain) -> None:
    """Give them their group and a place, or turn them away. Call it with the ledger locked."""
    study = participant.study
    questions = questionnaire.of(study, When.BEFORE)
    if failed := next((each for each in questions if not _passes(each, replies)), None):
        _turn_away(participant, Exit.INELIGIBLE, failed.text)
    elif full := _what_is_full(participant, replies):
        _turn_away(participant, Exit.QUOTA, full)
    else:
        if study.compare_by and not participant.is_test:
            variable = groups.known_on_entry(study)[study.compare_by]
            participant.group = _group(variable, replies, participant.parameters)
        if study.quotas:
            participant.waiting_since = timezone.now()  # It holds their place until a lease does.
        is_new, participant.has_place = not participant.has_place, True
        participant.save(update_fields=["group", "has_place", "waiting_since"])
        if is_new:
            attendance.note_change(participant, joined=True)


def quotas(study: Study, without: Participant | None = None) -> Iterator[Quota]:
    """A place is free again when its holder walks away, fails the checks or is left out."""
    if not study.quotas:
        return
    since = timezone.now() - attendance.WALKED_AWAY
    leased = Exists(Lease.objects.filter(participant=OuterRef("pk"), expires__gt=since))
    at_work = Q(exit="") & (Q(waiting_since__gt=since) | Q(consented__gt=since) | Q(leased))
    holders = study.participants.filter(
        Q(exit__in=Participant.PAYING) | at_work, cohort=Cohort.MAIN, has_place=True, left_out=False
    )
    others = holders.exclude(pk=without.pk) if without else holders
    known = list(others.values_list("background", "parameters"))
    by_name = groups.known_on_entry(study)
    for name, limits in study.quotas.items():
        taken = Counter(_group(by_name[name], said or {}, linked) for said, linked in known)
        for group, places in limits.items():
            yield Quota(by_name[name], group, places, taken[group])


def _group(variable: Variable, replies: Plain, parameters: Plain) -> str:
    return groups.group_of(variable, groups.value_of(variable, replies, parameters))


def _passes(question: Question, replies: Plain) -> bool:
    if not question.screens:
        return True
    reply = replies.get(question.name)
    if reply is None or reply is questionnaire.DOES_NOT_APPLY:
        return False
    if question.type == Type.NUMBER:
        low, high = question.eligible_min, question.eligible_max
        return bool((low is None or reply >= low) and (high is None or reply <= high))
    chosen = reply if question.type == Type.SEVERAL else [reply]
    return not set(chosen).isdisjoint(question.eligible)


def _what_is_full(participant: Participant, replies: Plain) -> str:
    study = participant.study
    if participant.is_test:
        return ""
    cap = study.max_participants
    if participant.cohort == Cohort.CONFIRM:
        links = study.links.filter(purpose=Link.Purpose.CONFIRM)
        cap = links.values_list("places", flat=True).first()
    placed = study.participants.filter(cohort=participant.cohort, has_place=True)
    if not participant.has_place and cap is not None and placed.count() >= cap:
        return "All places"
    for quota in quotas(study, participant) if participant.cohort == Cohort.MAIN else ():
        is_theirs = _group(quota.variable, replies, participant.parameters) == quota.group
        if is_theirs and quota.taken >= quota.places:
            return f"{quota.variable.label}: {quota.group}"
    return ""


def _turn_away(participant: Participant, how: Participant.Exit, reason: str) -> None:
    """Their replies are dropped. What stays lets the site know them again."""
    study = participant.study
    # A team that loses a member may be too small to decide some things.
    with rebuild_after(study) if participant.link_id else nullcontext():
        participant.exit, participant.is_out, participant.has_place = how, True, False
        participant.background, participant.parameters = {}, {}
        participant.save()
    if not participant.is_test:
        tally, _ = study.turned_away.get_or_create(exit=how, reason=reason)
        study.turned_away.filter(pk=tally.pk).update(people=F("people") + 1)
        attendance.note_change(participant)
