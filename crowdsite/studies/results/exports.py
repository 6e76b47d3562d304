"""A study's data as tables. Rows are made as they are written, so few are held in memory."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from crowdsite.analysis import Reason, Results
from crowdsite.files.writers import batches, csv_chunks
from crowdsite.studies import kinds
from crowdsite.studies.kinds.results import Keyed, Table
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Answer, Lease, Study
from crowdsite.studies.participants import pay, people, questionnaire, variables, waves
from crowdsite.studies.results import counting
from crowdsite.studies.results.recomputing import current_results, stored_results

SIMULATED = "Whether a simulated respondent gave it, and not a person."
IN_A_WAVE = (
    "invited, returned or finished. Empty if they were not invited. "
    "Their other columns are of wave 1."
)
WORDINGS = 10_000
"""So many are kept at hand, since many answers share one."""


def results_for(study: Study) -> Results:
    """Those that go with the `exported` answers."""
    stored = None if study.exported_up_to is None else stored_results(study)
    return stored or current_results(study)


def exported(study: Study, answers: QuerySet[Answer]) -> QuerySet[Answer]:
    last = study.exported_up_to
    return answers if last is None else answers.filter(seq__lte=last)


def answer_rows(study: Study) -> int:
    return study.ledger.last_seq


def result_rows(study: Study) -> int:
    return kinds.of(study).exports.size(study)


def people_rows(study: Study) -> int:
    return study.ledger.enrolled


def with_own(columns: Mapping[str, str], own: Iterable[str], meaning: str) -> dict[str, str]:
    """Add the researcher's own columns. One whose name is taken is marked, never dropped."""
    joined = dict(columns)
    for name in own:
        while name in joined:
            name += " (yours)"
        joined[name] = meaning
    return joined


def results(study: Study, found: Results | None = None) -> Table:
    return marked(study, kinds.of(study).exports.results(study, found or results_for(study)))


def confirmation(study: Study) -> Table | None:
    sheet = kinds.of(study).exports.confirmation(study)
    return marked(study, sheet) if sheet else None


def marked(study: Study, sheet: Table) -> Table:
    """Results that come from simulated answers say so in every row."""
    if not study.simulated:
        return sheet
    columns = with_own(sheet.columns, ["simulated"], "These results are from simulated answers.")
    return Table(columns, ([*row, True] for row in sheet.rows))


def answers(study: Study, found: Results | None = None) -> Table:
    stored = exported(study, study.answers.order_by("seq"))
    return _answers(study, stored, counting.Counting(found or results_for(study)))


def answers_after(study: Study, cursor: int, limit: int, *, only_undone: bool = False) -> Keyed:
    """As in answers.csv, but for whether each counts, which a later decision can change.

    Call it within a snapshot.
    """
    if not kinds.of(study).has_participants:  # The results say which of a team's votes are private.
        study.exported_up_to = study.ledger.cursor
    later = exported(study, study.answers.filter(seq__gt=cursor).order_by("seq"))
    later = later.filter(undone=True) if only_undone else later
    if not (numbers := list(later.values_list("seq", flat=True)[:limit])):
        return []
    sheet = _answers(study, later.filter(seq__lte=numbers[-1]), counting.Counting(Results()))
    rows = (dict(zip(sheet.columns, row, strict=True)) for row in sheet.rows)
    return [
        (str(row["answer"]), {n: v for n, v in row.items() if n != "not_counted"}) for row in rows
    ]


def _answers(study: Study, stored: QuerySet[Answer], counts: counting.Counting) -> Table:
    own = kinds.of(study).exports.answers(study, stored)
    shared = stored.values_list(
        *("seq", "participant__number", "purpose", "undone", "correct", "seconds"),
        # As the database's text, since making objects of them would take most of the time.
        *(Cast(name, TextField()) for name in ("at", "lease__wording")),
    )
    shown, simulated = lru_cache(WORDINGS)(_shown), study.simulated
    columns = {
        "answer": "Its place in the log. Erased answers leave gaps.",
        "participant": "The participant's number.",
        **own.columns,
        "purpose": "question, practice, attention, confirm or wave. "
        "Only questions enter the results.",
        "undone": "Whether the participant took it back.",
        "correct": "Where the right answer is known, whether this is it.",
        "seconds": "From when the question was given out until the answer arrived.",
        "time": "When it arrived, in UTC.",
        "wording": "The sentences that were shown, exactly.",
        "simulated": SIMULATED,
        "not_counted": f"Empty if it counts in the results. Or else why not: {', '.join(Reason)}.",
    }
    rows = (
        (
            *(seq, person, *cells, purpose, undone, correct, seconds),
            *(f"{at[:10]}T{at[11:19]}+00:00", shown(wording), simulated),
            str(counts.why_not(seq, purpose, undone)),
        )
        for (seq, person, purpose, undone, correct, seconds, at, wording), cells in zip(
            shared.iterator(), own.rows, strict=True
        )
    )
    return Table(columns, rows)


def participants(study: Study, found: Results) -> Table:
    notes, own = found.people, variables.variables(study)
    columns = {
        "participant": "Their number, in order of arrival.",
        "cohort": "main, or confirm for those in a confirmation.",
        "route": "How they came: open, team, prolific, connect or sona.",
        "consent_version": "The version in wording.csv that they agreed to.",
        "consent_time": "When they agreed, in UTC.",
        "exit": "finished, no_work, failed, skipped if they skipped everything, ineligible, or "
        "quota if theirs was full. "
        "Empty if they have not reached the end.",
        "answers": "Their paid answers: all but those undone.",
        "seconds": "The time that their answers took.",
        "checks": "Attention checks that they were given.",
        "checks_passed": "Attention checks that they passed.",
        "left_out": "Whether their answers are left out of the results by a logged decision.",
        "screened_out": "Whether the screen for careless answers leaves them out.",
        "simulated": SIMULATED,
        "skipped": "The questions that they skipped.",
    }
    statuses = []
    for wave in study.waves.all():
        columns[f"wave_{wave.number}"] = IN_A_WAVE
        statuses.append({each.participant: str(each.status) for each in waves.guests(wave)})
    rows = (
        [
            *(person.number, person.cohort, person.route),
            *(person.consent__version, _time(person.consented), person.exit),
            *(person.paid, round(person.seconds, 1), person.checks, person.checks_passed),
            person.left_out,
            bool(notes.get(str(person.number), {}).get("doubt")) and not person.trusted,
            *(study.simulated, person.skipped),
            *(each.get(person.number) for each in statuses),
            *map(variables.in_words, own, variables.values(study, person).values()),
        ]
        for person in _tallied(study)
    )
    for each in own:
        # A question that was given as a `background` line has no name of the researcher's.
        heading = each.label if re.fullmatch(r"about_\d+", each.name) else each.name
        codes = "; ".join(f"{code}: {label}" for code, label in each.labels.items())
        is_coded = codes and each.question and each.question.type != questionnaire.Type.CHOICE
        columns = with_own(
            columns, [heading], f"{each.label} ({codes})" if is_coded else each.label
        )
    return Table(columns, rows)


def _tallied(study: Study) -> Iterator[Any]:
    """Each person as they stood before any answers that the export leaves for the next one."""
    later = defaultdict(list)
    if study.exported_up_to is not None:
        rest = study.answers.filter(seq__gt=study.exported_up_to, undone=False, participant__wave=1)
        for answer in rest.select_related("participant"):
            later[answer.participant.number].append(answer)
    tallies = people.with_tallies(study).order_by("number")
    for person in tallies.values_list(
        *("number", "cohort", "route", "consent__version", "consented", "exit", "paid"),
        *("seconds", "checks", "checks_passed", "left_out", "trusted", "skipped"),
        *("background", "afterwards", "parameters", "has_place"),
        named=True,
    ).iterator():
        for answer in later.get(person.number, ()):
            is_check = answer.purpose == Lease.Purpose.ATTENTION
            person = person._replace(
                exit="",
                paid=person.paid - 1,
                seconds=max(person.seconds - answer.seconds, 0.0),
                checks=person.checks - is_check,
                checks_passed=person.checks_passed - (is_check and bool(answer.correct)),
            )
        yield person


def wording(study: Study) -> Table:
    consents = study.consents.order_by("version").values_list("version", "text")
    rows = [
        ("title", study.title),
        ("instructions", study.instructions),
        *((f"consent version {version}", text) for version, text in consents),
        *words_of(study).items(),
    ]
    for each in questionnaire.of(study):
        rows.append((f"question {each.name}", each.text))
        rows += [(f"question {each.name}, item {n}", t) for n, t in enumerate(each.items, 1)]
        rows += [(f"question {each.name}, option {n}", t) for n, t in each.codes.items()]
    return Table({"key": "What the text is for.", "text": "As participants see it."}, rows)


def changes(study: Study) -> Table:
    columns = {"time": "In UTC.", "by": "Empty where the site did it.", "change": "What changed."}
    rows = study.changes.order_by("pk").values_list("at", "by", "text")
    return Table(columns, ([_time(at), by, text] for at, by, text in rows.iterator()))


def identities(study: Study) -> Iterator[bytes]:
    return csv_chunks(list(pay.Payee._fields), pay.payees(study))


def prolific_bonuses(study: Study, wave: int = 1) -> Iterator[bytes]:
    """Prolific's bulk format. People who are left out, or who withdrew, are paid like anyone."""
    wanted = (Study.Platform.PROLIFIC, wave)
    theirs = (each for each in pay.payees(study) if (each.route, each.wave) == wanted)
    for batch in batches(theirs):
        amounts = ((each.platform_id, pay.amount(study, each.paid_answers)) for each in batch)
        yield "".join(f"{who},{amount}\n" for who, amount in amounts if amount).encode()


def _time(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


def _shown(wording: str) -> str:
    return "\n".join("".join(parts) for parts in json.loads(wording)["lines"])
