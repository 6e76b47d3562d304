"""Freezing rules, and putting them to new people in a fixed design."""

from collections.abc import Sequence
from typing import Any

from crowdsite.analysis import Plain, Row
from crowdsite.files.errors import BadInput
from crowdsite.phrasing import counted
from crowdsite.studies.ledger import locked, log_change
from crowdsite.studies.models import Lease, Link, Participant, Study
from crowdsite.studies.recomputing import decisions
from crowdsite.studies.wording import words_of
from mining import keys, log, sentences, table
from mining.analysis import confirmation_rows
from mining.engine.confirmation import Hope, Suggestion, suggest
from mining.engine.findings import Mean
from mining.engine.rules import Report
from mining.models import Confirmation, ListedRule
from mining.rule_lists import FEWEST_HOLDERS, Rules

Cohort, Exit = Participant.Cohort, Participant.Exit
MAX_RULES = 40
"""Everyone gets every rule, and few people answer more than this with care."""


def suggestion(rules: Rules, rows: Sequence[int]) -> Suggestion:
    def mean(rule: Plain, name: str) -> Mean:
        return Mean(*(rule[name + end] for end in ("", "_low", "_high")))

    hopes, asked = [], []
    for row in rows:
        sides, found = table.sides(rules.columns, row), rules.one(row)
        if rule := rules.vocabulary.rule(sides):
            confidence = None if found["confidence"] is None else mean(found, "confidence")
            hopes.append(Hope(rule, mean(found, "support"), confidence, found["reach"]))
            asked.append(keys.encode(*sides))
    answers = rules.study.answers.filter(
        lease__about__in=asked,
        purpose=Lease.Purpose.QUESTION,
        undone=False,
        participant__left_out=False,
    )
    reports = (
        Report(entry.person, rule, entry.frequency, entry.confidence, entry.volunteered)
        for entry in log.entries(answers.order_by("seq"))
        if (rule := rules.vocabulary.rule(entry.sides))
    )
    return suggest(log.study_design(rules.study), hopes, reports)


def freeze(study: Study, rules: Sequence[keys.Sides], people: int, by: str) -> None:
    if study.simulated:
        raise BadInput("These answers are simulated. Clone the study to ask real people.")
    with locked(study):
        if Confirmation.objects.filter(study=study).exists():
            raise BadInput("This study has its confirmation already.")
        setup = study.mining
        Confirmation.objects.create(study=study, support=setup.support, confidence=setup.confidence)
        for sides in rules:
            study.listed_rules.create(purpose=ListedRule.Purpose.FROZEN, key=keys.encode(*sides))
        study.links.create(purpose=Link.Purpose.CONFIRM, places=people)
        text = f"Froze {counted(len(rules), 'rule')}, to be put to {people:,} new people."
        log_change(study, by, text)


def status(study: Study) -> dict[str, Any] | None:
    """None until rules are frozen."""
    if (confirmation := Confirmation.objects.filter(study=study).first()) is None:
        return None
    link = study.links.get(purpose=Link.Purpose.CONFIRM)
    people = study.participants.filter(cohort=Cohort.CONFIRM)
    finished = people.filter(exit__in=(Exit.FINISHED, Exit.NO_WORK)).count()
    return {
        "confirmation": confirmation,
        "link": link,
        "joined": people.count(),
        "finished": finished,
        "is_over": confirmation.ended or finished >= (link.places or 0),
    }


def steer(study: Study, action: str, by: str, people: int = 0) -> None:
    """All of this is done blind: looking at the figures first would bias the verdicts."""
    with locked(study):
        now = status(study)
        if now is None or now["is_over"]:
            raise BadInput("No confirmation is under way.")
        links = study.links.filter(purpose=Link.Purpose.CONFIRM)
        if action == "discard":
            if now["joined"]:
                raise BadInput("People have joined, so the rules stay frozen.")
            for rows in (links, study.listed_rules.filter(purpose=ListedRule.Purpose.FROZEN)):
                rows.delete()
            now["confirmation"].delete()
            log_change(study, by, "Discarded the frozen rules.")
        elif action == "end":
            if not now["joined"]:
                raise BadInput("Nobody has joined yet.")
            Confirmation.objects.filter(study=study).update(ended=True)
            links.update(places=0)
            log_change(study, by, f"Ended the confirmation, with {now['finished']:,} finished.")
        else:
            links.update(places=max(people, now["joined"]))
            log_change(study, by, f"Gave the confirmation {people:,} places.")


def verdicts(study: Study, *, public: bool = False) -> list[dict[str, Any]] | None:
    """Each frozen rule's row, with its sentence. None until the confirmation is over."""
    if (now := status(study)) is None or not now["is_over"]:
        return None
    decided, words = decisions(study), words_of(study)
    answers = study.answers.filter(purpose=Lease.Purpose.CONFIRM, undone=False).order_by("seq")
    rows: list[Row] = confirmation_rows(log.study_design(study), decided, log.entries(answers))
    vocabulary, listed = log.vocabulary_of(study), []
    for key, row in zip(decided["confirmation"]["rules"], rows, strict=True):
        is_safe = vocabulary.approved.issuperset(keys.ids(key))
        if not public or (is_safe and int(row["holders"] or 0) >= FEWEST_HOLDERS):
            parts = sentences.rule_parts(words, vocabulary.texts, keys.decode(key))
            listed.append({**row, "parts": parts, "sentence": "".join(parts)})
    return listed
