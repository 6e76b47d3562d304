"""Drawing and judging the blind sample that confirms a screening."""

from hashlib import sha256

import numpy as np

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.phrasing import counted
from crowdsite.studies.ledger import locked, log_change
from crowdsite.studies.models import Study
from filtering import log
from filtering.analysis import CODES, Columns, audit_rows
from filtering.engine.audit import Sizes, draw_sample
from filtering.engine.findings import State
from filtering.models import Audit


def decided(columns: Columns) -> list[list[int]]:
    """The numbers of the kept items, and of the rejected ones."""
    states = (State.KEPT, State.REJECTED)
    return [(np.flatnonzero(columns["state"] == CODES[each]) + 1).tolist() for each in states]


def fingerprint(columns: Columns) -> str:
    return sha256(repr(decided(columns)).encode()).hexdigest()


def may_draw(study: Study, columns: Columns) -> bool:
    """The same decisions get one sample. Drawing until the figures please would bias them."""
    last = study.audits.last()
    is_new = last is None or (last.ended and last.fingerprint != fingerprint(columns))
    return is_new and not study.is_draft and any(decided(columns))


def draw(study: Study, columns: Columns, sizes: Sizes, by: str) -> None:
    with locked(study):
        if not may_draw(study, columns):
            raise BadInput("These decisions have had their sample already.")
        kept, rejected = decided(columns)
        sample = draw_sample(kept, rejected, study.seed + study.audits.count(), sizes)
        study.audits.create(
            **sample.totals._asdict(),
            fingerprint=fingerprint(columns),
            sample=list(sample.order),
            sample_kept=sorted(sample.kept),
        )
        log_change(study, by, f"Drew {counted(len(sample.order), 'item')} to judge blind.")


def next_item(audit: Audit) -> int | None:
    done = len(audit.judgements)
    return audit.sample[done] if done < len(audit.sample) else None


def judge(study: Study, item: int, passes: bool | None) -> None:
    """None takes the last judgement back. A repeated request changes nothing."""
    with locked(study):
        if (audit := study.audits.filter(ended=False).first()) is None:
            return
        if passes is not None and item == next_item(audit):
            audit.judgements.append(passes)
        elif (
            passes is None and audit.judgements and item == audit.sample[len(audit.judgements) - 1]
        ):
            audit.judgements.pop()
        audit.save()


def end(study: Study, by: str) -> None:
    """The order is random and the figures are hidden until now, so stopping early is fair."""
    with locked(study):
        if audit := study.audits.filter(ended=False).first():
            if not audit.judgements:
                raise BadInput("Judge at least one item first.")
            audit.ended = True
            audit.save()
            log_change(
                study, by, f"Ended the audit, after {counted(len(audit.judgements), 'item')}."
            )


def outcome(study: Study, columns: Columns) -> Plain | None:
    """What the latest audit that has ended shows."""
    if not (ended := log.audits(study)):
        return None
    audit, rows = study.audits.filter(ended=True).latest("pk"), audit_rows(ended[-1])
    judged = zip(audit.sample, audit.judgements, strict=False)
    return {
        **rows[0],
        **{str(row["measure"]): row for row in rows},
        "drawn": audit.drawn,
        "earlier": len(ended) - 1,
        "changed": audit.fingerprint != fingerprint(columns),
        "disputed": {item: truth for item, truth in judged if truth != (item in audit.sample_kept)},
    }
