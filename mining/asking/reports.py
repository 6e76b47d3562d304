"""Storing what a person reports of a rule."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from crowdsite.studies.kinds.asking import Reply
from crowdsite.studies.log import sql
from crowdsite.studies.models import Answer
from mining.analysis import keys
from mining.analysis.scales import Option
from mining.design import moderation
from mining.models import Term


@dataclass(frozen=True)
class ClosedReply(Reply):
    frequency: Option
    confidence: Option | None

    def store(self, answer: Answer) -> None:
        self._insert(answer, self.lease.question, volunteered=False)

    def _insert(self, answer: Answer, key: str, *, volunteered: bool) -> None:
        sql.run(
            """INSERT INTO mining_report (answer_id, rule, volunteered, frequency_option, frequency,
            confidence_option, confidence) VALUES (%s, %s, %s, %s, %s, %s, %s)""",
            *(answer.pk, key, volunteered, *self.frequency, *(self.confidence or ("", None))),
        )
        terms = set(keys.ids(key))
        sql.run(
            "INSERT INTO mining_report_terms (report_id, term_id) VALUES "
            + ", ".join(["(%s, %s)"] * len(terms)),
            *(each for term in terms for each in (answer.pk, term)),
        )


@dataclass(frozen=True)
class OpenReply(ClosedReply):
    condition: Sequence[str]
    outcome: Sequence[str]

    def store(self, answer: Answer) -> None:
        lease, study = self.lease, self.lease.study
        condition, outcome = (
            [moderation.term_for(study, text) for text in side]
            for side in (self.condition, self.outcome)
        )
        self._insert(answer, _key(condition, outcome), volunteered=True)
        lease.merged_question = _key(map(Term.root, condition), map(Term.root, outcome))
        lease.save(update_fields=["merged_question"])
        moderation.approve_if_common(study, (term.pk for term in condition + outcome))


def _key(condition: Iterable[Term], outcome: Iterable[Term]) -> str:
    return keys.encode((term.pk for term in condition), (term.pk for term in outcome))
