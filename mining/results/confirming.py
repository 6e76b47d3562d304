"""Freezing rules, and putting them to new people in a fixed design."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from crowdsite.analysis import Plain, Results
from crowdsite.files.errors import BadInput
from crowdsite.files.lists import folded
from crowdsite.phrasing import counted
from crowdsite.studies.answers.asking import live_leases
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.log.ledger import locked, log_change
from crowdsite.studies.models import Lease, Ledger, Link, Participant, Study
from crowdsite.studies.participants import links
from crowdsite.studies.results import counting
from mining import inputs
from mining.analysis import keys, table
from mining.analysis.fold import Entry, confirmation_rows, confirming_entries, counted_answers
from mining.analysis.vocabulary import Vocabulary
from mining.asking import sentences
from mining.engine.confirmation import PriorEstimate, Suggestion, suggest
from mining.engine.findings import Mean
from mining.models import Confirmation, ListedRule
from mining.results.rule_lists import FEWEST_HOLDERS, RuleList

Cohort = Participant.Cohort
MAX_RULES = 40
"""Everyone gets every rule, and few people answer more than this with care."""


def suggestion(
    results: Results, rules: RuleList, chosen: Sequence[keys.Sides]
) -> Suggestion | None:
    """From those of the rules that the results have, if they have any."""

    def mean(rule: Plain, name: str) -> Mean:
        return Mean(*(rule[name + end] for end in ("", "_low", "_high")))

    expected, asked = [], []
    for sides in chosen:
        row = table.row_of(rules.columns, sides)
        if row is not None and (rule := rules.vocabulary.rule(sides)):
            found = rules.one(row)
            confidence = None if found["confidence"] is None else mean(found, "confidence")
            expected.append(PriorEstimate(rule, mean(found, "support"), confidence, found["reach"]))
            asked.append(keys.encode(*sides))
    if not expected:
        return None
    answers = counting.logged(rules.study).filter(lease__merged_question__in=asked)
    reports = counted_answers(inputs.entries(answers), rules.vocabulary, results)
    return suggest(inputs.study_design(rules.study), expected, reports)


def may_be_frozen(study: Study, vocabulary: Vocabulary, sides: keys.Sides) -> bool:
    """Any rule over approved terms, whether the study has asked it or not."""
    ids = sides[0] + sides[1]
    is_rule = all(sides) and len(set(ids)) == len(ids) <= study.mining.max_size
    return is_rule and vocabulary.shown.issuperset(ids)


def composed(study: Study, vocabulary: Vocabulary, texts: Plain) -> keys.Sides:
    """The rule with these terms under "if" and "then", in any of their wordings."""
    known = {folded(vocabulary.texts[id_]): vocabulary.roots[id_] for id_ in vocabulary.approved}
    for text in (*texts["if"], *texts["then"]):
        if folded(text) not in known:
            raise BadInput(f"“{text}” is not an approved term. Add it under Design, Terms.")
    condition, outcome = ({known[folded(each)] for each in texts[side]} for side in ("if", "then"))
    if not may_be_frozen(
        study, vocabulary, sides := (tuple(sorted(condition)), tuple(sorted(outcome)))
    ):
        most = study.mining.max_size
        raise BadInput(
            f"A rule needs a term on each side, none on both, and at most {most} in all."
        )
    return sides


def freeze(study: Study, rules: Sequence[keys.Sides], people: int, by: str) -> None:
    if study.simulated:
        raise BadInput("These answers are simulated. Clone the study to ask real people.")
    with locked(study):
        if Confirmation.objects.filter(study=study).exists():
            raise BadInput("This study has its confirmation already.")
        vocabulary, setup = inputs.vocabulary_of(study), study.mining
        if not vocabulary.shown.issuperset(id_ for sides in rules for id_ in sum(sides, ())):
            raise BadInput("One of the terms has changed meanwhile. Choose the rules again.")
        setup.refresh_from_db()
        Confirmation.objects.create(study=study, support=setup.support, confidence=setup.confidence)
        for sides in rules:
            study.listed_rules.create(purpose=ListedRule.Purpose.FROZEN, key=keys.encode(*sides))
        study.links.create(purpose=Link.Purpose.CONFIRM, places=people)
        text = f"Froze {counted(len(rules), 'rule')}, to be put to {people:,} new people."
        log_change(study, by, text)


def frozen_rules(study: Study) -> QuerySet[ListedRule]:
    return study.listed_rules.filter(purpose=ListedRule.Purpose.FROZEN)


def frozen_sentences(study: Study) -> list[tuple[list[str], bool]]:
    """Each frozen rule's parts in their latest wording, and whether it may still be asked."""
    vocabulary, words = inputs.vocabulary_of(study), words_of(study)
    texts = {id_: vocabulary.texts[vocabulary.reworded(id_)] for id_ in vocabulary.texts}
    return [
        (sentences.rule_parts(words, texts, sides), vocabulary.approves(sides))
        for sides in (keys.decode(rule.key) for rule in frozen_rules(study))
    ]


def length(study: Study) -> int:
    return frozen_rules(study).count()


def is_over(study: Study) -> bool:
    return Confirmation.objects.filter(study=study, ended=True).exists()


def note_finish(study: Study) -> None:
    now = status(study)
    if now and not now["is_over"] and now["finished"] >= now["link"].places:
        _end(study, "", now["finished"])


def status(study: Study) -> dict[str, Any] | None:
    """None until rules are frozen."""
    if (confirmation := Confirmation.objects.filter(study=study).first()) is None:
        return None
    people = study.participants.filter(cohort=Cohort.CONFIRM, has_place=True)
    return {
        "confirmation": confirmation,
        "link": study.links.get(purpose=Link.Purpose.CONFIRM),
        "joined": people.count(),
        "finished": people.filter(exit__in=Participant.PAYING, is_out=True).count(),
        "left_out": people.filter(left_out=True).count(),
        "is_over": confirmation.ended,
    }


def facts(study: Study) -> dict[str, str]:
    """What the forms that steer a confirmation show of it."""
    if (now := status(study)) is None:
        return {"Confirmation": "none"}
    rules = f"{counted(length(study), 'rule')}, frozen on {now['link'].created:%d %B at %H:%M:%S}"
    return {"Confirmation": f"{rules}, with {counted(now['link'].places, 'place')}"}


def steer(study: Study, action: str, by: str, people: int = 0) -> None:
    """All of this is done blind: looking at the figures first would bias the verdicts."""
    with locked(study):
        now = status(study)
        if now is None or now["is_over"]:
            raise BadInput("No confirmation is under way.")
        if action == "discard":
            if now["joined"]:
                raise BadInput("People have joined, so the rules stay frozen.")
            frozen_rules(study).delete()
            links.remove(now["link"])
            now["confirmation"].delete()
            log_change(study, by, "Discarded the frozen rules.")
        elif action == "end":
            if not now["joined"]:
                raise BadInput("Nobody has joined yet.")
            _end(study, by, now["finished"])
        else:
            places = max(people, now["joined"])
            Link.objects.filter(pk=now["link"].pk).update(places=places)
            log_change(study, by, f"Gave the confirmation {places:,} places.")
            note_finish(study)


def _end(study: Study, by: str, finished: int) -> None:
    """For good. An answer that arrives later is stored and paid, and changes no verdict."""
    Confirmation.objects.filter(study=study).update(
        ended=True,
        last_answer=Ledger.objects.get(study=study).last_seq,
        people=people_counted(study),
    )
    live_leases(study).filter(participant__cohort=Cohort.CONFIRM).update(expires=timezone.now())
    log_change(study, by, f"Ended the confirmation, with {finished:,} finished.")


def people_counted(study: Study) -> int:
    counted_entries = confirming_entries(inputs.decisions(study), _entries(study))
    return len({entry.person for entry in counted_entries})


def _entries(study: Study) -> Iterator[Entry]:
    return inputs.entries(counting.logged(study, Lease.Purpose.CONFIRM))


def verdicts(study: Study) -> list[dict[str, Any]] | None:
    """Each frozen rule's row, with its sentence in today's wording. None until the end."""
    if not (is_over(study) and (decided := inputs.decisions(study)).confirmation):
        return None
    rows = confirmation_rows(inputs.study_design(study), decided, _entries(study))
    vocabulary, words, listed = Vocabulary(decided.terms), words_of(study), []
    for key, row in zip(decided.confirmation.rules, rows, strict=True):
        frozen = keys.decode(key)
        sides = vocabulary.counts_as(frozen)
        parts = sentences.rule_parts(words, vocabulary.texts, sides or frozen)
        frozen_as = "".join(sentences.rule_parts(words, vocabulary.texts, frozen))
        wording = {"parts": parts, "sentence": "".join(parts), "frozen_as": frozen_as}
        listed.append({**row, **wording, "slug": sides and keys.to_slug(sides)})
    return listed


def for_outsiders(all_verdicts: Sequence[Plain], rules: RuleList) -> list[Plain]:
    """Those on rules that may be shown, without figures that very few people's habit would set."""
    shown: list[Plain] = []
    for row in all_verdicts:
        is_common = row["holders"] >= FEWEST_HOLDERS
        if row["slug"] and (is_common or rules.rows_of([row["slug"]])):
            shown.append({**row, "is_rare": row["holders"] and not is_common})
    return shown
