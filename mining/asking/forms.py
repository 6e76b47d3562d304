"""The forms of the closed and the open question."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet
from django.utils.html import format_html_join

from crowdsite.files.lists import MAX_TERM, folded
from crowdsite.studies.kinds.prompts import Data, QuestionForm
from crowdsite.studies.language.phrases import PLACEHOLDER
from crowdsite.studies.language.wording import Words
from crowdsite.studies.log.statements import Slot, insert, prepared, update
from crowdsite.studies.models import Answer, Lease
from mining.analysis import keys
from mining.asking import sentences
from mining.design import moderation
from mining.design.fields import TermField
from mining.models import Report, Term

SIDES = ("condition", "outcome")
MAX_SUGGESTIONS = 300
"""They travel with the page, which has to stay small."""
PUNCTUATION = " ,.:;"
"""It joins a rule's parts in a sentence, and would stand alone beside a blank."""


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
        chosen = [self.frequencies[self.cleaned_data["frequency"]]]
        if chosen[0].value and "confidence" in self.fields:
            chosen.append(self.confidences[self.cleaned_data["confidence"]])
        return f"{self.subject()} – {', '.join(option.label for option in chosen)}"

    def subject(self) -> str:
        return "".join(self.lease.wording["lines"][-1])

    def store_report(self, answer: Answer, key: str, *, volunteered: bool) -> None:
        frequency = self.frequencies[self.cleaned_data["frequency"]]
        report = Report(answer=answer, rule=key, volunteered=volunteered)
        report.frequency_option, report.frequency = frequency
        if frequency.value and "confidence" in self.fields:
            chosen = self.confidences[self.cleaned_data["confidence"]]
            report.confidence_option, report.confidence = chosen
        insert(report)
        insert(*(Report.terms.through(report=report, term_id=id_) for id_ in set(keys.ids(key))))


class ClosedForm(ReportForm):
    template_name = "mining/closed.html"

    def __init__(self, lease: Lease, words: Words, data: Data) -> None:
        super().__init__(lease, words, data)
        if lease.question.startswith(">"):
            del self.fields["confidence"]
        elif data and data.get("frequency") == "0":
            self.fields["confidence"].required = False

    def store(self, answer: Answer) -> None:
        self.store_report(answer, self.lease.question, volunteered=False)


class OpenForm(ReportForm):
    template_name = "mining/open.html"

    def __init__(self, lease: Lease, words: Words, data: Data) -> None:
        super().__init__(lease, words, data)
        # Nobody has a habit whose condition never holds.
        self.fields["frequency"] = self.choice(
            list(enumerate(o.label for o in self.frequencies))[1:]
        )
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
        offered = tuple(_approved(self.lease.study_id))
        *pieces, ending = PLACEHOLDER.split(self.words["rule"])
        blanks = [
            {
                "side": side,
                "lead": lead.strip(PUNCTUATION),
                "label": self.words["first_part" if side == "condition" else "second_part"],
                "fields": [self[name] for name in self._names(side)],
                "suggestions": _suggestions(offered, side),
            }
            for lead, side in zip(pieces[::2], pieces[1::2], strict=True)
        ]
        return {**super().get_context(), "blanks": blanks, "ending": ending.strip(PUNCTUATION)}

    def clean(self) -> None:
        condition, outcome = map(self._typed, SIDES)
        if len(condition + outcome) > self.setup.max_size:
            self.add_error(None, self.words.fill("too_many_terms", limit=self.setup.max_size))
        elif self._meanings(condition) & self._meanings(outcome):
            self.add_error(None, self.words["term_twice"])

    def _meanings(self, texts: Sequence[str]) -> set[str]:
        typed = set(map(folded, texts))
        known = (term for each in typed for term in _merged(self.lease.study_id, each))
        return typed | {term.root().folded for term in known}

    def store(self, answer: Answer) -> None:
        study = self.lease.study
        condition, outcome = (
            [moderation.term_for(study, text) for text in self._typed(side)] for side in SIDES
        )
        self.store_report(answer, _key(condition, outcome), volunteered=True)
        self.lease.merged_question = _key(map(Term.root, condition), map(Term.root, outcome))
        update(self.lease, ["merged_question"])
        moderation.approve_if_common(study, (term.pk for term in condition + outcome))


@prepared
def _merged(study: Slot, wording: Slot) -> QuerySet[Term]:
    return Term.objects.filter(study=study, folded=wording, status=Term.Status.MERGED)


@prepared
def _approved(study: Slot) -> QuerySet[Term, tuple[str, str]]:
    terms = Term.objects.filter(study=study, status=Term.Status.APPROVED)
    return terms.order_by("pk").values_list("text", "role")[:MAX_SUGGESTIONS]


@lru_cache(maxsize=64)
def _suggestions(offered: tuple[tuple[str, str], ...], side: str) -> str:
    """A template takes longer over these than over all the rest of a request."""
    texts = sorted(text for text, role in offered if role in (side, "either"))
    return format_html_join("", '<option value="{}">', zip(texts))


def _key(condition: Iterable[Term], outcome: Iterable[Term]) -> str:
    return keys.encode((term.pk for term in condition), (term.pk for term in outcome))
