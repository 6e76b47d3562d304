"""A study's data as tables. Each row is made as it is written, so none is held in memory."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from crowdsite.analysis import Plain, Reason, Results
from crowdsite.files.writers import csv_chunks
from crowdsite.studies import kinds
from crowdsite.studies.kinds.results import Table
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Study
from crowdsite.studies.participants import background, pay, people
from crowdsite.studies.results import counting
from crowdsite.studies.results.recomputing import current_results

SIMULATED = "Whether a simulated respondent gave it, and not a person."


def with_own(columns: Mapping[str, str], own: Iterable[str], meaning: str) -> dict[str, str]:
    """Add the researcher's own columns. One whose name is taken is marked, never dropped."""
    joined = dict(columns)
    for name in own:
        while name in joined:
            name += " (yours)"
        joined[name] = meaning
    return joined


def results(study: Study, found: Results | None = None) -> Table:
    return marked(study, kinds.of(study).exports.results(study, found or current_results(study)))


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
    counts = counting.Counting(found or current_results(study))
    stored = study.answers.order_by("seq")
    own = kinds.of(study).exports.answers(study, stored)
    shared = stored.values_list(
        *("seq", "participant__number", "purpose", "undone", "correct", "seconds"),
        *("at", "lease__wording"),
    )
    columns = {
        "answer": "Its place in the log. Erased answers leave gaps.",
        "participant": "The participant's number.",
        **own.columns,
        "purpose": "question, practice, attention or confirm. Only questions enter the results.",
        "undone": "Whether the participant took it back.",
        "correct": "Where the right answer is known, whether this is it.",
        "seconds": "From when the question was given out until the answer arrived.",
        "time": "When it arrived, in UTC.",
        "wording": "The sentences that were shown, exactly.",
        "simulated": SIMULATED,
        "not_counted": f"Empty if it counts in the results. Or else why not: {', '.join(Reason)}.",
    }
    rows = (
        [
            *(*row[:2], *cells, *row[2:6], _time(row[6]), _shown(row[7]), study.simulated),
            str(counts.why_not(row[0], row[2], row[3])),
        ]
        for row, cells in zip(shared.iterator(), own.rows, strict=True)
    )
    return Table(columns, rows)


def participants(study: Study, found: Results) -> Table:
    notes, questions = found.people, [background.parse(line)[0] for line in study.background]
    columns = {
        "participant": "Their number, in order of arrival.",
        "cohort": "main, or confirm for those in a confirmation.",
        "route": "How they came: open, team, prolific, connect or sona.",
        "consent_version": "The version in wording.csv that they agreed to.",
        "consent_time": "When they agreed, in UTC.",
        "exit": "finished, no_work, failed, or skipped if they skipped everything. "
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
    rows = (
        [
            *(person.number, person.cohort, person.route),
            *(person.consent.version, _time(person.consented), person.exit),
            *(person.paid, round(person.seconds, 1), person.checks, person.checks_passed),
            person.left_out,
            bool(notes.get(str(person.number), {}).get("doubt")) and not person.trusted,
            *(study.simulated, person.skipped),
            *((person.background or {}).get(question) for question in questions),
        ]
        for person in people.with_tallies(study)
        .select_related("consent")
        .order_by("number")
        .iterator()
    )
    return Table(with_own(columns, questions, "A background question."), rows)


def wording(study: Study) -> Table:
    consents = study.consents.order_by("version").values_list("version", "text")
    rows = [
        ("title", study.title),
        ("instructions", study.instructions),
        *((f"consent version {version}", text) for version, text in consents),
        *words_of(study).items(),
    ]
    return Table({"key": "What the text is for.", "text": "As participants see it."}, rows)


def changes(study: Study) -> Table:
    columns = {"time": "In UTC.", "by": "Empty where the site did it.", "change": "What changed."}
    rows = study.changes.order_by("pk").values_list("at", "by", "text")
    return Table(columns, ([_time(at), by, text] for at, by, text in rows.iterator()))


def identities(study: Study) -> Iterator[bytes]:
    return csv_chunks(list(pay.Payee._fields), pay.payees(study))


def prolific_bonuses(study: Study) -> Iterator[bytes]:
    """Prolific's bulk format. People who are left out, or who withdrew, are paid like anyone."""
    for payee in pay.payees(study):
        amount = pay.amount(study, payee.paid_answers)
        if payee.route == Study.Platform.PROLIFIC and amount:
            yield f"{payee.platform_id},{amount}\n".encode()


def _time(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


def _shown(wording: Plain) -> str:
    return "\n".join("".join(parts) for parts in wording["lines"])
