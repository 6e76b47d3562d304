"""The statements that every answer runs, in its order. `log/sql.py` says why they are plain SQL."""

from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection
from django.utils import timezone

from crowdsite.engine.asking import RECENT
from crowdsite.studies.log import sql
from crowdsite.studies.models import Answer, Lease, Ledger, Participant

HAD = (Lease.Outcome.ANSWERED, Lease.Outcome.SKIPPED)
"""The outcomes after which a person is not asked that question again."""
_SET_PROGRESS = ", ".join(f"{name} = %s" for name in Participant.PROGRESS)


def find_lease(participant: Participant, token: str) -> Lease | None:
    """The lease with this token, if it is this person's."""
    is_token = token.isascii() and token.isalnum()
    return next(iter(_leases(participant, "token = %s", token)), None) if is_token else None


def refresh_progress(participant: Participant, lease: Lease | None = None) -> bool:
    """Call it once the ledger is locked. Says whether the lease is still open."""
    progress = sql.columns(Participant, Participant.PROGRESS)
    rows = sql.run(
        f"""SELECT {progress.sql}, (SELECT outcome FROM studies_lease WHERE id = %s)
        FROM studies_participant WHERE id = %s""",
        *(lease.pk if lease else 0, participant.pk),
    )
    if not rows:
        raise Participant.DoesNotExist
    *values, outcome = progress.read(rows[0])
    vars(participant).update(zip(Participant.PROGRESS, values, strict=True))
    return bool(outcome == "")


def end_lease(lease: Lease) -> None:
    sql.together(ending(lease))


def ending(lease: Lease) -> sql.Statement:
    return (
        """UPDATE studies_lease SET outcome = %s, turn = %s, browser_id = %s, wording = %s,
        sent = %s WHERE outcome = '' AND id = %s""",
        (lease.outcome, lease.turn, lease.browser_id, lease.wording, lease.sent, lease.pk),
    )


def append_answer(
    ledger: Ledger, answer: Answer, participant: Participant, *also: sql.Statement
) -> None:
    """With the ledger's counts, and the participant's progress."""
    ((answer.pk,),) = sql.together(
        *also,
        _progress(participant),
        (
            "UPDATE studies_ledger SET head = %s, spent = %s, behind_since = %s "
            "WHERE study_id = %s",
            (ledger.last_seq, ledger.spent, ledger.behind_since, ledger.pk),
        ),
        (
            """INSERT INTO studies_answer
            (study_id, seq, lease_id, participant_id, purpose, at, seconds, correct, undone)
            VALUES (%s, %s, %s, %s, %s, %s, %s, %s, FALSE) RETURNING id""",
            (
                *(answer.study_id, answer.seq, answer.lease_id, answer.participant_id),
                *(answer.purpose, answer.at, answer.seconds, answer.correct),
            ),
        ),
    )


def save_progress(participant: Participant, *also: sql.Statement) -> None:
    sql.together(*also, _progress(participant))


def _progress(participant: Participant) -> sql.Statement:
    values = [getattr(participant, name) for name in Participant.PROGRESS]
    return f"UPDATE studies_participant SET {_SET_PROGRESS} WHERE id = %s", [
        *values,
        participant.pk,
    ]


class Taken(NamedTuple):
    """The keys of the questions that bear on a person's next one."""

    held: list[str]
    """Of the live leases that hold a place. A check's is `NOT_THE_ENGINES`."""
    unseen: list[str]
    """Of the answers that the engine has not seen."""
    had: list[str]
    """Of what this person has had, after any merges."""
    recent: list[str]
    """Of what they answered or skipped lately in this sitting, oldest first."""
    has_open_lease: bool


class Counted(NamedTuple):
    """What a count has had: the answers up to one, and the leases that expire in a span."""

    last_seq: int
    after: datetime
    until: datetime


NOT_THE_ENGINES = "-"
"""Stands for a question, such as a check, that holds a place in the budget but in no quota."""


def open_leases(participant: Participant) -> list[Lease]:
    """Live or expired, the latest first."""
    return _leases(participant, "turn IS NULL ORDER BY expires DESC")


def taken(participant: Participant, ledger: Ledger, counted: Counted | None = None) -> Taken:
    """Each list comes as one text, which is far quicker to fetch than hundreds of rows.

    The unseen answers have both bounds and no join: otherwise PostgreSQL reads every lease.
    What has been `counted` is left out.
    """
    counted = counted or Counted(ledger.cursor, now := timezone.now(), now)
    joined = "STRING_AGG" if connection.vendor == "postgresql" else "GROUP_CONCAT"
    ((*texts, has_open_lease),) = sql.run(
        f"""SELECT
        (SELECT {joined}(CASE purpose WHEN 'question' THEN question ELSE %s END || '\n', '')
            FROM studies_lease
            WHERE study_id = %s AND outcome = '' AND expires > %s AND holds_place),
        (SELECT {joined}((SELECT question FROM studies_lease
                WHERE id = lease_id AND (expires <= %s OR expires > %s)) || '\n', '')
            FROM studies_answer
            WHERE study_id = %s AND seq > %s AND seq <= %s AND purpose = 'question' AND NOT undone),
        (SELECT {joined}(about || '\n', '') FROM studies_lease
            WHERE participant_id = %s AND outcome IN (%s, %s)),
        (SELECT {joined}(turn || ' ' || question || '\n', '') FROM (
            SELECT turn, question FROM studies_lease
            WHERE participant_id = %s AND outcome IN (%s, %s) AND turn > %s AND purpose = 'question'
            ORDER BY turn DESC LIMIT %s) AS latest),
        EXISTS (SELECT 1 FROM studies_lease WHERE participant_id = %s AND turn IS NULL)""",
        *(NOT_THE_ENGINES, ledger.pk, counted.until),
        *(counted.after, counted.until, ledger.pk, counted.last_seq, ledger.last_seq),
        *(participant.pk, *HAD),
        *(participant.pk, *HAD, participant.sitting_began, RECENT),
        participant.pk,
    )
    held, unseen, had, latest = ((text or "").splitlines() for text in texts)
    recent = sorted((int(turn), key) for turn, key in (line.split(" ", 1) for line in latest))
    return Taken(held, unseen, had, [key for _, key in recent], bool(has_open_lease))


def insert_lease(lease: Lease) -> None:
    ((lease.pk,),) = sql.run(
        """INSERT INTO studies_lease (token, study_id, participant_id, purpose, question, about,
        wording, sent, holds_place, issued, expires, outcome)
        VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, '') RETURNING id""",
        *(lease.token, lease.study_id, lease.participant_id, lease.purpose, lease.question),
        *(lease.merged_question, lease.wording, lease.sent, lease.holds_place),
        *(lease.issued, lease.expires),
    )


def last_not_skipped(participant: Participant) -> Lease | None:
    """Of this sitting."""
    latest = "turn > %s AND outcome != 'skipped' ORDER BY turn DESC LIMIT 1"
    return next(iter(_leases(participant, latest, participant.sitting_began)), None)


def _leases(participant: Participant, condition: str, *values: Any) -> list[Lease]:
    found = sql.instances(Lease, f"participant_id = %s AND {condition}", participant.pk, *values)
    for lease in found:
        lease.study, lease.participant = participant.study, participant
    return found
