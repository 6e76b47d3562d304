"""Asking chosen rules again, and what the later waves say, for a page, a figure or a file."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from crowdsite.analysis import Plain, Results
from crowdsite.files.errors import BadInput
from crowdsite.phrasing import counted
from crowdsite.studies.log.ledger import locked, log_change
from crowdsite.studies.models import Lease, Study, Wave
from crowdsite.studies.participants import waves as inviting
from crowdsite.studies.participants.waves import Guest, Status
from crowdsite.studies.results import counting
from crowdsite.studies.results.exports import exported
from mining import inputs
from mining.analysis import keys, waves
from mining.analysis.fold import later_answers
from mining.analysis.values import When
from mining.analysis.waves import Part, Repeated
from mining.engine.changes import Change
from mining.models import ListedRule
from mining.results.confirming import may_be_frozen
from mining.results.rule_lists import FEWEST_HOLDERS
from mining.results.splits import OwnAnswers

MOST_ANSWERED = 60
"""So many rules are offered for their number of first answers alone."""


class Turnout(NamedTuple):
    invited: int
    returned: int
    finished: int

    @classmethod
    def of(cls, guests: Iterable[Guest]) -> "Turnout":
        counts = Counter(each.status for each in guests)
        return cls(counts.total(), counts.total() - counts[Status.INVITED], counts[Status.FINISHED])


def repeated(study: Study, results: Results) -> list[Repeated]:
    """Each later wave's figures and paired change, for each rule. Call it within a snapshot."""
    return following(OwnAnswers(study, results))


def following(own: OwnAnswers) -> list[Repeated]:
    study = own.study
    if not study.waves.exists():
        return []
    log = exported(study, counting.logged(study, Lease.Purpose.WAVE))
    later = later_answers(inputs.entries(log), own.vocabulary)
    return waves.follow(inputs.decisions(study), own.vocabulary, own.results, own.answers, later)


def offered(own: OwnAnswers) -> list[dict[str, Any]]:
    """The hypotheses, the earlier waves' rules, and then others by their first answers."""
    study, vocabulary = own.study, own.vocabulary
    people = set(inviting.invitable(study).values_list("number", flat=True))
    firsts = Counter(
        vocabulary.sides(each.rule)
        for each in own.answers
        if each.person in people and each.rule.condition
    )

    def now(listed: Iterable[str]) -> list[keys.Sides]:
        return list(filter(None, (vocabulary.counts_as(keys.decode(key)) for key in listed)))

    listed = now(each.key for each in own.listed)
    planned = now(each.key for each in own.listed if each.listed is When.BEFORE)
    earlier = now(key for plan in inputs.waves(study) for key in plan.rules)
    found = [keys.from_slug(each["slug"]) for each in own.rules.worth_confirming(())]
    others = {*found, *(sides for sides, _ in firsts.most_common(MOST_ANSWERED))} & firsts.keys()
    ordered = (*listed, *earlier, *sorted(others, key=lambda sides: (-firsts[sides], sides)))
    return [
        {"slug": keys.to_slug(sides), "parts": own.rules.parts(sides), "firsts": firsts[sides]}
        | {"is_listed": sides in listed, "is_picked": sides not in planned}
        | {"is_usual": sides in (earlier or listed) and firsts[sides] > 0}
        for sides in dict.fromkeys(ordered)
        if may_be_frozen(study, vocabulary, sides)
    ]


def begin(study: Study, rules: Sequence[keys.Sides], exits: Plain, by: str) -> None:
    with locked(study) as ledger:
        vocabulary = inputs.vocabulary_of(study)
        if not all(may_be_frozen(study, vocabulary, sides) for sides in rules):
            raise BadInput("One of the terms has changed meanwhile. Choose the rules again.")
        number = inviting.begin(study, ledger, exits).number
        for key in dict.fromkeys(keys.encode(*sides) for sides in rules):
            study.listed_rules.create(purpose=ListedRule.Purpose.WAVE, key=key, wave=number)
        log_change(study, by, f"Opened wave {number}, with {counted(len(rules), 'rule')}.")


def discard(wave: Wave, by: str) -> None:
    with locked(wave.study):
        inviting.discard(wave, by)
        wave.study.listed_rules.filter(wave=wave.number).delete()


def length(wave: Wave) -> int:
    vocabulary = inputs.vocabulary_of(wave.study)
    listed = wave.study.listed_rules.filter(wave=wave.number).values_list("key", flat=True)
    return sum(vocabulary.approves(keys.decode(key)) for key in listed)


def sections(own: OwnAnswers) -> list[dict[str, Any]]:
    """For each wave, its turnout and a row for each rule that this reader may see."""
    found, shown = following(own), []
    for wave in own.study.waves.all():
        asked = [each for each in found if each.wave == wave.number]
        rows = [_row(own, each) for each in asked if not own.public or _is_common(each)]
        guests = list(inviting.guests(wave))
        shown.append(
            {"wave": wave, "guests": guests, "turnout": Turnout.of(guests), "rows": rows}
            | {"asked": len(asked), "hidden": len(asked) - len(rows)}
            | {"picked": sum(each.is_picked for each in asked)}
        )
    return shown


def _row(own: OwnAnswers, found: Repeated) -> dict[str, Any]:
    """Outsiders get changes and gaps, and no mean from which a few people's could be subtracted."""
    everyone, groups = found.everyone, found.groups
    stayed, left = everyone.attrition
    gaps = everyone.attrition.gaps
    if own.public:
        groups = {} if _tells_on_few(everyone.change, groups.values()) else groups
        if everyone.change.meeting < FEWEST_HOLDERS:
            everyone = everyone._replace(change=everyone.change._replace(confidence=None))
        if min(stayed.meeting, left.meeting) < FEWEST_HOLDERS:
            gaps = gaps._replace(confidence=None)
        if min(stayed.people, left.people) < FEWEST_HOLDERS:
            gaps = gaps._replace(support=None)
    return {
        **own.worded(own.vocabulary.sides(found.rule)),
        "changed": found.changed,
        "is_picked": found.is_picked,
        "change": everyone.change,
        "groups": list(groups.items()),
        "stayed": stayed,
        "left": left,
        "gaps": gaps,
    }


def _is_common(found: Repeated) -> bool:
    return min(found.holders, found.everyone.change.people) >= FEWEST_HOLDERS


def _tells_on_few(everyone: Change, groups: Iterable[Part]) -> bool:
    """Also by subtraction, from the change for everyone."""
    people, meeting = [everyone.people], [everyone.meeting]
    for part in groups:
        people.append(part.change.people)
        meeting.append(part.change.meeting)
    counts = (count for all_, *each in (people, meeting) for count in (*each, all_ - sum(each)))
    return any(0 < count < FEWEST_HOLDERS for count in counts)
