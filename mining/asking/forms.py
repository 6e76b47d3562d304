"""The forms of the closed and the open question, and the replies that store their answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.utils.html import format_html_join

from crowdsite.files.lists import MAX_TERM, folded
from crowdsite.studies.kinds.asking import Data, QuestionForm, Reply
from crowdsite.studies.language.phrases import PLACEHOLDER
from crowdsite.studies.language.wording import Words
from crowdsite.studies.log import sql
from crowdsite.studies.models import Answer, Lease
from mining.analysis import keys
from mining.analysis.scales import Option
from mining.asking import sentences
from mining.design import moderation
from mining.design.forms import TermField
from mining.models import Term

SIDES = ("condition", "outcome")
MAX_SUGGESTIONS = 300
"""They travel with the page, which has to stay small."""
APPROVED = """SELECT text, role FROM mining_term WHERE study_id = %s AND status = 'approved'
    ORDER BY id LIMIT %s"""


@dataclass(frozen=True)
class ClosedReply(Reply):
    frequency: Option
    confidence: Option | None

    def store(self, answer: Answer) -> None:
        self._insert(answer, self.lease.question, volunteered=False)

    def _insert(self, answer: Answer, key: str, *, volunteered: bool) -> None:
        terms = set(keys.ids(key))
        sql.together(
            (
                """INSERT INTO mining_report (answer_id, rule, volunteered, frequency_option,
                frequency, confidence_option, confidence) VALUES (%s, %s, %s, %s, %s, %s, %s)""",
                (answer.pk, key, volunteered, *self.frequency, *(self.confidence or ("", None))),
            ),
            (
                "INSERT INTO mining_report_terms (report_id, term_id) VALUES "
                + ", ".join(["(%s, %s)"] * len(terms)),
                [each for term in terms for each in (answer.pk, term)],
            ),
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


class ReportForm(QuestionForm):
    def __init__(self, lease: Lease, words: Words, data: Data) -> None:
        super().__init__(lease, words, data)
        self.setup = lease.study.mining
        self.frequencies = sentences.frequency_options(words, self.setup)
        self.confidences = sentences.confidence_options(words, self.setup)
        self.fields["frequency"] = self.choice(enumerate(o.label for o in self.frequencies))
        self.fields["confidence"] = self.choice(enumerate(o.label for o in self.confidences))

    def summary(self) -> str:
        if not self.is_valid():
            return self.subject()
        return f"{self.subject()} – {', '.join(each.label for each in self.chosen() if each)}"

    def subject(self) -> str:
        return "".join(self.lease.wording["lines"][-1])

    def chosen(self) -> tuple[Option, Option | None]:
        """The frequency, and the confidence where there is one to ask about."""
        frequency = self.frequencies[self.cleaned_data["frequency"]]
        if frequency.value and "confidence" in self.fields:
            return frequency, self.confidences[self.cleaned_data["confidence"]]
        return frequency, None


class ClosedForm(ReportForm):
    template_name = "mining/closed.html"

    def __init__(self, lease: Lease, words: Words, data: Data) -> None:
        super().__init__(lease, words, data)
        if not keys.decode(lease.question)[0]:
            del self.fields["confidence"]
        elif data and data.get("frequency") == "0":
            self.fields["confidence"].required = False

    def reply(self) -> Reply:
        return ClosedReply(self.lease, self.sent(), *self.chosen())


class OpenForm(ReportForm):
    template_name = "mining/open.html"

    def __init__(self, lease: Lease, words: Words, data: Data) -> None:
        super().__init__(lease, words, data)
        # Nobody has a habit whose condition never holds.
        labels = [option.label for option in self.frequencies[1:]]
        self.fields["frequency"] = self.choice(enumerate(labels, 1))
        messages = {
            "required": words["term_missing"],
            "max_length": words.fill("too_long", limit=MAX_TERM).replace("%", "%%"),
        }
        for side in SIDES:
            for number, name in enumerate(self._names(side)):
                self.fields[name] = TermField(
                    max_length=MAX_TERM, required=not number, error_messages=messages
                )

    def subject(self) -> str:
        if not self.is_valid():
            return ""
        sides = {side: sentences.joined(self.words, self._typed(side)) for side in SIDES}
        return self.words.fill("rule", **sides)

    def _names(self, side: str) -> list[str]:
        return [f"{side}_{number}" for number in range(1, self.setup.max_size)]

    def _typed(self, side: str) -> list[str]:
        texts = filter(None, map(self.cleaned_data.get, self._names(side)))
        return list({folded(text): text for text in texts}.values())

    def get_context(self) -> dict[str, Any]:
        offered = tuple(sql.run(APPROVED, self.lease.study_id, MAX_SUGGESTIONS))
        *pieces, ending = PLACEHOLDER.split(self.words["rule"])
        blanks = [
            {
                "side": side,
                "lead": lead.strip(sentences.PUNCTUATION),
                "label": self.words["first_part" if side == "condition" else "second_part"],
                "fields": [self[name] for name in self._names(side)],
                "suggestions": _suggestions(offered, side),
            }
            for lead, side in zip(pieces[::2], pieces[1::2], strict=True)
        ]
        ending = ending.strip(sentences.PUNCTUATION)
        return {**super().get_context(), "blanks": blanks, "ending": ending}

    def clean(self) -> None:
        condition, outcome = map(self._typed, SIDES)
        if len(condition + outcome) > self.setup.max_size:
            self.add_error(None, self.words.fill("too_many_terms", limit=self.setup.max_size))
        elif self._meanings(condition) & self._meanings(outcome):
            self.add_error(None, self.words["term_twice"])

    def _meanings(self, texts: Sequence[str]) -> set[str]:
        typed = set(map(folded, texts))
        merged, study = "study_id = %s AND folded = %s AND status = 'merged'", self.lease.study_id
        known = (term for each in typed for term in sql.instances(Term, merged, study, each))
        return typed | {term.root().folded for term in known}

    def reply(self) -> Reply:
        return OpenReply(self.lease, self.sent(), *self.chosen(), *map(self._typed, SIDES))


@lru_cache(maxsize=64)
def _suggestions(offered: tuple[tuple[str, str], ...], side: str) -> str:
    """A template takes longer over these than over all the rest of a request."""
    texts = sorted(text for text, role in offered if role in (side, "either"))
    return format_html_join("", '<option value="{}">', zip(texts))
