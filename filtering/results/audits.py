"""Drawing and judging the blind sample that confirms a screening."""

from django.db.models import Q

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.phrasing import counted
from crowdsite.studies.log.ledger import locked, log_change
from crowdsite.studies.models import Study
from filtering import inputs
from filtering.analysis.fold import Columns, audit_of, audit_rows, decided, fingerprint
from filtering.analysis.values import EndedAudit
from filtering.engine.audit import Sizes, draw_sample
from filtering.models import Audit, criteria_of


def totals(columns: Columns) -> Sizes:
    return Sizes._make(map(len, decided(columns)))


def running(study: Study) -> Audit | None:
    return study.audits.filter(ended=False).first()


def may_draw(study: Study, columns: Columns) -> bool:
    """The same decisions get one sample. Drawing until the figures please would bias them."""
    same = study.audits.filter(Q(ended=False) | Q(fingerprint=fingerprint(columns)))
    in_the_way = any(not audit.ended or has_todays_criteria(audit) for audit in same)
    return not (in_the_way or study.is_draft) and any(decided(columns))


def has_todays_criteria(audit: Audit) -> bool:
    return audit.criteria in (None, _criteria(audit.study))


def _criteria(study: Study) -> list[list[object]]:
    return [list(each) for each in criteria_of(study).values_list("version", "wanted")]


def draw(study: Study, columns: Columns, sizes: Sizes, by: str) -> None:
    with locked(study) as ledger:
        if ledger.is_outdated:
            raise BadInput("The results are being recomputed. Please try again in a moment.")
        if not may_draw(study, columns):
            raise BadInput("These decisions have had their sample already.")
        kept, rejected, unread = decided(columns)
        sample = draw_sample(kept, rejected, study.seed + study.audits.count(), sizes, unread)
        study.audits.create(
            **sample.totals._asdict(),
            fingerprint=fingerprint(columns),
            criteria=_criteria(study),
            sample=list(sample.order),
            sample_kept=sorted(sample.kept),
            sample_unread=sorted(sample.unread),
        )
        log_change(study, by, f"Drew {counted(len(sample.order), 'item')} to judge blind.")


def next_item(audit: Audit) -> int | None:
    done = len(audit.judgements)
    return audit.sample[done] if done < len(audit.sample) else None


def judge(audit: Audit, item: int, passes: bool | None) -> None:
    """None takes the last judgement back. A repeated request changes nothing."""
    with locked(audit.study):
        audit.refresh_from_db()
        given = dict(zip(audit.sample, audit.judgements, strict=False))
        if given.get(item) == passes:
            return
        if audit.ended:
            raise BadInput("That audit has ended meanwhile, so this was not saved.")
        if not has_todays_criteria(audit):
            raise BadInput("A criterion has changed since the draw, so this was not saved.")
        if passes is not None and item == next_item(audit):
            audit.judgements.append(passes)
        elif passes is None and item == list(given)[-1]:
            audit.judgements.pop()
        else:
            raise BadInput("The judging has moved on in another tab, so this was not saved.")
        audit.save()


def end(audit: Audit, by: str) -> None:
    """The order is random and the figures are hidden until now, so stopping early is fair."""
    with locked(study := audit.study):
        audit.refresh_from_db()
        if audit.ended:
            return
        if audit.judgements:
            audit.ended = True
            audit.save()
            judged = counted(len(audit.judgements), "item")
            log_change(study, by, f"Ended the audit, after {judged}.")
        elif has_todays_criteria(audit):
            raise BadInput("Judge at least one item first.")
        else:
            audit.delete()
            log_change(study, by, "Discarded a sample of which nothing had been judged.")


def outcome(study: Study, columns: Columns) -> Plain | None:
    """What the audit of these decisions shows, or else the latest. Only those that ended count."""
    if not (ended := inputs.audits(study)):
        return None
    audit = audit_of(ended, columns)
    judged = zip(audit.sample, audit.judgements, strict=False)
    row = study.audits.filter(ended=True)[[each is audit for each in ended].index(True)]
    return {
        **_figures(audit),
        "drawn": row.drawn,
        "other_criteria": not has_todays_criteria(row),
        "others": [_figures(each) for each in ended if each is not audit],
        "changed": audit.fingerprint != fingerprint(columns),
        "disputed": {
            n: "set aside" if n in audit.sample_unread else "rejected" if truth else "kept"
            for n, truth in judged
            if truth != (n in audit.sample_kept)
        },
    }


def _figures(audit: EndedAudit) -> Plain:
    rows = audit_rows(audit)
    return {**rows[0], **{str(row["measure"]): row for row in rows}}
