"""The researchers' decisions, as an ordered log of which any entry can be undone.

The rows that a decision changes are what its topic's standing entries give, in order. Undoing one
works that out again without it. A draft keeps no log.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from crowdsite.studies.log.ledger import log_change, rebuild_after
from crowdsite.studies.models import Change, Decision, Study

TAKE_BACK: dict[str, Callable[[Decision], None]] = {}
"""By topic, what brings the rows in line with the log, once an entry is marked as undone."""


def record(decision: Decision, by: str) -> None:
    """Call it within `rebuild_after`."""
    if not decision.study.is_draft:
        decision.save()
        line = {"text": decision.text, "mentions": decision.mentions}
        Change.objects.create(study=decision.study, by=by, decision=decision, **line)


def undo(decision: Decision, by: str) -> None:
    with rebuild_after(decision.study):
        if Decision.objects.filter(pk=decision.pk, undone=False).update(undone=True):
            decision.refresh_from_db(fields=["value", "undone"])
            log_change(decision.study, by, f"Undid this: {decision.text}", decision.mentions)
            TAKE_BACK[decision.topic](decision)


@dataclass(frozen=True)
class LastWord:
    """A topic in which each subject has one value: that of its last standing decision."""

    topic: str
    write: Callable[[Study, str, Any], None]

    def __post_init__(self) -> None:
        TAKE_BACK[self.topic] = self.take_back

    def decide(
        self,
        study: Study,
        subject: object,
        change: tuple[Any, Any],
        by: str,
        text: str,
        mentions: str = "",
    ) -> None:
        """`change` is the present value and the new one, as JSON holds them. Call it locked."""
        before, value = change
        if value != before:
            self.write(study, str(subject), value)
            entry = Decision(study=study, topic=self.topic, subject=str(subject), text=text)
            entry.before, entry.value, entry.mentions = before, value, mentions
            record(entry, by)

    def take_back(self, decision: Decision) -> None:
        entries = decision.on_same_subject()
        last = entries.filter(undone=False).last()
        self.write(decision.study, decision.subject, last.value if last else entries[0].before)
