"""A filtering study's stored settings, decisions and votes. See `kinds.results.Inputs`."""

from collections.abc import Callable, Iterator

from django.db.models import QuerySet
from django.forms import model_to_dict

from crowdsite.studies.models import Answer, Participant, Study
from crowdsite.studies.participants import attendance
from crowdsite.studies.results.counting import decisions_on_people
from filtering.analysis import keys
from filtering.analysis.fold import Entry, FilteringAnalysis, design_of
from filtering.analysis.values import Decisions, EndedAudit, Settings
from filtering.engine.design import Design
from filtering.models import criteria_of, items_of, known_in, numbered

analysis = FilteringAnalysis


def settings(study: Study) -> Settings:
    return Settings(**model_to_dict(study.filtering), seed=study.seed)


def decisions(study: Study) -> Decisions:
    overrides = items_of(study).exclude(override="")
    merged = numbered(study).exclude(duplicate_of=None)
    removed = numbered(study).filter(duplicate_of=None).exclude(removed="", discarded=False)
    own = {
        "items": study.filtering.items,
        "criteria": list(criteria_of(study).values("number", "version", "text", "wanted")),
        "known": list(known_in(study).values_list("item__number", "criterion__number", "answer")),
        "overrides": list(overrides.values_list("number", "override", "override_reason")),
        "batches": study.filtering.batches,
        "must_read": list(items_of(study).filter(must_read=True).values_list("number", flat=True)),
        "duplicates": list(merged.values_list("number", "duplicate_of__number")),
        "removed": list(removed.values_list("number", flat=True)),
        "team": team_size(study),
        "audits": audits(study),
    }
    return Decisions.model_validate(dict(decisions_on_people(study)) | own)


def study_design(study: Study) -> Design:
    return design_of(settings(study), decisions(study))


def audits(study: Study) -> list[EndedAudit]:
    return [EndedAudit(**model_to_dict(audit)) for audit in study.audits.filter(ended=True)]


def team_size(study: Study) -> int | None:
    """How many people's votes can ever count, where that has a limit."""
    people = study.participants.filter(cohort=Participant.Cohort.MAIN)
    people, cap = people.exclude(exit__in=Participant.TURNED_AWAY), study.max_participants
    limits = [] if cap is None else [max(cap, people.filter(has_place=True).count())]
    if study.platform == Study.Platform.TEAM:
        limits.append(people.count() + attendance.unused_links(study).count())
    # With nobody to ask yet, items wait for a team instead of all going to review.
    return (min(limits) - people.filter(left_out=True).count() or None) if limits else None


def askable(study: Study) -> Callable[[str], bool]:
    criteria = set(criteria_of(study).values_list("number", "version"))
    return lambda key: keys.decode(key)[1:] in criteria


def entries(answers: QuerySet[Answer]) -> Iterator[Entry]:
    said = ("item__number", "criterion__number", "criterion__version", "value")
    rows = answers.values_list("participant__number", *(f"vote__{name}" for name in said), "seq")
    return map(Entry._make, rows.iterator())
