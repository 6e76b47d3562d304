"""A study's data as tables. Each row is made as it is written, so none is held in memory."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from crowdsite.analysis import Cell, Plain, Reason, Results
from crowdsite.files.writers import CHUNK, csv_chunks, write_xlsx
from crowdsite.studies import background, counting, kinds, pay, people
from crowdsite.studies.models import Role, Study
from crowdsite.studies.recomputing import current_results
from crowdsite.studies.wording import words_of

SIMULATED = "Whether a simulated respondent gave it, and not a person."


@dataclass(frozen=True)
class Sheet:
    columns: Mapping[str, str]
    """Each column's name, with its line for the codebook."""
    rows: Iterable[Sequence[Cell]]

    def csv(self) -> Iterator[bytes]:
        return csv_chunks(list(self.columns), self.rows)

    def xlsx(self, name: str) -> Iterator[bytes]:
        with tempfile.TemporaryFile() as file:
            write_xlsx(file, {name: (list(self.columns), self.rows)})
            file.seek(0)
            while chunk := file.read(CHUNK):
                yield chunk


@dataclass(frozen=True)
class Download:
    name: str
    """The file's name, after the study's slug."""
    label: str
    help: str
    chunks: Callable[[Study], Iterator[bytes]]
    role: Role = Role.EDITOR


def with_own(columns: Mapping[str, str], own: Iterable[str], meaning: str) -> dict[str, str]:
    """Add the researcher's own columns. One whose name is taken is marked, never dropped."""
    joined = dict(columns)
    for name in own:
        while name in joined:
            name += " (yours)"
        joined[name] = meaning
    return joined


def results(study: Study, found: Results | None = None) -> Sheet:
    return marked(study, kinds.of(study).exports.results(study, found or current_results(study)))


def confirmation(study: Study) -> Sheet | None:
    sheet = kinds.of(study).exports.confirmation(study)
    return marked(study, sheet) if sheet else None


def marked(study: Study, sheet: Sheet) -> Sheet:
    """Results that come from simulated answers say so in every row."""
    if not study.simulated:
        return sheet
    columns = with_own(sheet.columns, ["simulated"], "These results are from simulated answers.")
    return Sheet(columns, ([*row, True] for row in sheet.rows))


def answers(study: Study, found: Results | None = None) -> Sheet:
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
    return Sheet(columns, rows)


def participants(study: Study, found: Results) -> Sheet:
    notes, questions = found.people, background.questions_of(study)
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
    return Sheet(with_own(columns, questions, "A background question."), rows)


def wording(study: Study) -> Sheet:
    consents = study.consents.order_by("version").values_list("version", "text")
    rows = [
        ("title", study.title),
        ("instructions", study.instructions),
        *((f"consent version {version}", text) for version, text in consents),
        *words_of(study).items(),
    ]
    return Sheet({"key": "What the text is for.", "text": "As participants see it."}, rows)


def changes(study: Study) -> Sheet:
    columns = {"time": "In UTC.", "by": "Empty where the site did it.", "change": "What changed."}
    rows = study.changes.order_by("pk").values_list("at", "by", "text")
    return Sheet(columns, ([_time(at), by, text] for at, by, text in rows.iterator()))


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
