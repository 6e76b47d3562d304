"""The form in which a participant replies to the questions before or after the sitting."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict

from crowdsite.analysis import Plain
from crowdsite.studies.language.wording import Words
from crowdsite.studies.participants.questionnaire import DOES_NOT_APPLY, Question, Type

MAX_REPLY = 200
MOST_BUTTONS = 12
"""More options than this are a menu."""
DECIMAL_COMMA = ("de", "es")
NUMBER = re.compile(r"-?(\d{1,12}|\d{0,12}[.,]\d{1,6})")
# An option never starts with a space, so these cannot be taken for one.
NO_REPLY, NOT_APPLICABLE = " none", " n/a"


class NumberField(forms.CharField):
    """It is typed as text, since some browsers drop a decimal comma from a number's box."""

    def __init__(self, question: Question, words: Words) -> None:
        self.question, self.has_comma = question, words.language in DECIMAL_COMMA
        bounds = {"least": question.min, "most": question.max}
        self.advice = " ".join(
            [words["number" if question.decimals else "whole_number"]]
            + [words.fill(k, number=self._written(v)) for k, v in bounds.items() if v is not None]
        )
        # A phone's number pad has no minus sign.
        is_signed = question.min is None or question.min < 0
        keys = "text" if is_signed else "decimal" if question.decimals else "numeric"
        widget = forms.TextInput({"inputmode": keys, "dir": "ltr", "class": "figures"})
        super().__init__(widget=widget, help_text=self.advice)

    def clean(self, value: Any) -> float | None:
        if not (text := super().clean(value).replace("−", "-")):
            return None
        thousands = r"-?[1-9]\d{0,2}" + (r"\." if self.has_comma else ",") + r"\d{3}"
        question = self.question
        if NUMBER.fullmatch(text) and not re.fullmatch(thousands, text):
            number = float(text.replace(",", "."))
            is_low = question.min is not None and number < question.min
            is_high = question.max is not None and number > question.max
            if (question.decimals or text.lstrip("-").isdecimal()) and not (is_low or is_high):
                return int(number) if number.is_integer() else number
        raise ValidationError(self.advice)

    def _written(self, number: float) -> str:
        return f"{number:.15g}".replace(".", "," if self.has_comma else ".")


class RepliesForm(forms.Form):
    """With `is_leaving`, nothing is required, and what is not valid counts as skipped."""

    template_name = "participants/replies.html"

    def __init__(
        self,
        questions: Sequence[Question],
        words: Words,
        data: QueryDict | None = None,
        *,
        is_leaving: bool = False,
    ) -> None:
        super().__init__(data, label_suffix="")
        self.questions, self.words, self.is_leaving = questions, words, is_leaving
        self.names = " ".join(question.name for question in questions)
        self.is_all_optional = not any(question.required for question in questions)
        messages = {
            "invalid_choice": words["choose_error"],
            "null_characters_not_allowed": words["fill_error"],
            "max_length": words.fill("too_long", limit=MAX_REPLY).replace("%", "%%"),
        }
        for question in questions:
            for name, label in (question.parts or {question.name: question.text}).items():
                field = self.fields[_key(name)] = self._field(question)
                field.label = label
                field.required = question.required and question.type != Type.SEVERAL
                missing = words["choose_error" if question.options else "fill_error"]
                field.error_messages.update(messages, required=missing)

    def _field(self, question: Question) -> forms.Field:
        if question.type == Type.TEXT:
            return forms.CharField(max_length=MAX_REPLY, widget=forms.TextInput({"dir": "auto"}))
        if question.type == Type.NUMBER:
            return NumberField(question, self.words)
        if question.type == Type.SEVERAL:
            return forms.BooleanField()
        is_block = question.type == Type.LIKERT
        choices = [(str(code) if is_block else o, o) for code, o in question.codes.items()]
        if question.not_applicable:
            choices.append((NOT_APPLICABLE, self.words["not_applicable"]))
        if len(question.options) > MOST_BUTTONS:
            return forms.ChoiceField(choices=[("", self.words["choose"]), *choices])
        # A chosen button cannot be cleared.
        if not (question.required or is_block or self.words["no_reply"] in question.options):
            choices.append((NO_REPLY, self.words["no_reply"]))
        return forms.ChoiceField(choices=choices, widget=forms.RadioSelect)

    def blocks(self) -> Iterable[tuple[Question, list[forms.BoundField]]]:
        for question in self.questions:
            yield question, [self[_key(name)] for name in question.parts or [question.name]]

    def clean(self) -> None:
        for question, boxes in self.blocks():
            is_empty = not any(self.cleaned_data.get(box.name) for box in boxes)
            if question.type == Type.SEVERAL and question.required and is_empty:
                self.add_error(boxes[0].name, self.words["choose_some"])

    def is_valid(self) -> bool:
        return super().is_valid() or self.is_leaving

    def replies(self) -> Plain:
        """Without any question that was added while their page was open."""
        shown, found = self.data.get("asked", self.names).split(), {}
        for question, fields in self.blocks():
            given = [self.cleaned_data.get(field.name) for field in fields]
            if not (question.name in shown or question.required):
                continue
            if question.type == Type.SEVERAL:
                ticked = zip(question.options, given, strict=True)
                found[question.name] = [option for option, is_on in ticked if is_on] or None
            else:
                names = question.parts or [question.name]
                found |= {n: _stored(question, v) for n, v in zip(names, given, strict=True)}
        return found


def _key(name: str) -> str:
    """A field's name, which must not be one of the page's own, such as `language`."""
    return name if re.fullmatch(r"about_\d+", name) else f"reply_{name}"


def _stored(question: Question, given: Any) -> Any:
    if given in (None, "", NO_REPLY):
        return None
    if given == NOT_APPLICABLE:
        return DOES_NOT_APPLY
    return int(given) if question.type == Type.LIKERT else given
