"""The forms that check terms, rules and settings, wherever those come from."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from crowdsite.files.errors import BadInput
from crowdsite.files.lists import MAX_CATEGORY, MAX_CODE, MAX_TERM, visible
from crowdsite.phrasing import percent
from crowdsite.studies.design.fields import IntegerOrText, LinesField
from crowdsite.studies.kinds.design import SettingsForm
from crowdsite.studies.models import Study
from mining.analysis import scales
from mining.engine.strategies import DEFAULT_STRATEGY, STRATEGIES
from mining.models import Setup, Term

MAX_PEOPLE = 10**6
SUPPORTS = (0.005, 0.01, 0.02, 0.03, 0.05, 0.066, 0.1, 0.14, 0.2, 0.3, 0.4, 0.5)
CONFIDENCES = (0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.75, 0.9)


class TermField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return visible(value or "")


class LabelsForm(forms.Form):
    code = TermField(max_length=MAX_CODE, required=False)
    category = TermField(
        max_length=MAX_CATEGORY, required=False, widget=forms.TextInput({"list": "categories"})
    )


class TermForm(LabelsForm):
    field_order = ["text", "synonyms", "role"]

    text = TermField(max_length=MAX_TERM, label="Term")
    synonyms = LinesField(max_lines=500, max_line=MAX_TERM)
    role = forms.ChoiceField(choices=Term.Role.choices, initial="either")


class RuleForm(forms.Form):
    def __init__(self, data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        for name, label in (("if", "When I…"), ("then", "I…")):
            self.fields[name] = LinesField(max_lines=3, max_line=MAX_TERM, label=label)
            self.fields[name].widget.attrs["rows"] = 2


class PeopleField(IntegerOrText):
    """How many people a hypothesis is put to: a number, "everyone", or nothing."""

    def clean(self, value: Any) -> int | str:
        text = super().clean(value).casefold().removeprefix("at least").strip()
        if text in ("", "everyone"):
            return str(text)
        if not (re.fullmatch("[0-9]{1,7}", text) and 0 < int(text) <= MAX_PEOPLE):
            raise ValidationError(f"Give a number from 1 to {MAX_PEOPLE:,}, or “everyone”.")
        return int(text)


class PeopleForm(forms.Form):
    people = PeopleField(
        label="Put it to",
        max_length=40,
        required=False,
        help_text="“everyone”, or the least number of people. If empty, it is asked for as long "
        "as the study finds that useful, which may be only a few times.",
        widget=forms.TextInput({"list": "people"}),
    )


class HypothesisForm(RuleForm, PeopleForm):
    def __init__(self, data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        self.order_fields(["if", "then", "people"])


def _word_thresholds(form: forms.BaseForm, setup: Setup) -> None:
    """Both thresholds as worded choices. A study file may give any number between them."""
    support, confidence = form.fields["support"], form.fields["confidence"]
    support.label = "A habit counts if it happens at least (support)"
    support.widget = forms.Select(
        choices=[
            (value, f"{percent(value)}: {scales.in_words(value, setup.unit)} on average")
            for value in sorted({*SUPPORTS, setup.support})
        ]
    )
    confidence.label = "and if the outcome follows at least (confidence)"
    shares = sorted({*CONFIDENCES, setup.confidence})
    confidence.widget = forms.Select(choices=[(v, f"{percent(v)} of the time") for v in shares])


class SetupForm(SettingsForm):
    locked = ("unit", "period", "frequencies", "confidences", "max_size")
    advanced = ("frequencies", "confidences", "strategy", "open_share", "open_decay")

    frequencies = LinesField(
        max_lines=scales.MAX_OPTIONS,
        max_line=100,
        label="Your own options for how often a condition holds",
        help_text="One to a line, from “never = 0” upwards, such as “weekly = 1/7”.",
    )
    confidences = LinesField(
        max_lines=scales.MAX_OPTIONS,
        max_line=100,
        label="Your own options for how often the outcome follows",
        help_text="One to a line, from “never = 0” upwards, such as “often = 75%”.",
    )
    strategy = forms.ChoiceField(
        choices=[(name, name) for name in STRATEGIES],
        help_text=f"{DEFAULT_STRATEGY} needs the fewest answers. The others are for comparison.",
    )

    class Meta:
        model = Setup
        fields = [
            *("support", "confidence", "unit", "period", "max_size", "screen", "approve_after"),
            *("frequencies", "confidences", "strategy", "open_share", "open_decay"),
        ]
        labels = {
            "unit": "What a habit is counted in",
            "period": "Recall period",
            "max_size": "Most terms in a rule",
            "screen": "Leave out answers that look random",
            "approve_after": "Approve a term once this many people have typed it",
            "open_share": "Share of open questions",
            "open_decay": "Or let open questions fall off: half are open after this many answers",
        }
        help_texts = {
            "support": "Averaged over everyone, including those who never do it.",
            "confidence": "Averaged over the people who ever meet the condition.",
            "unit": "“days”, or occasions such as “meals” in the participants’ language.",
            "screen": "You see who is left out and why, and can overrule it.",
            "approve_after": "If empty, no term is shown to others until you approve it.",
            "open_share": "From 0 to 1. If empty, the strategy decides.",
        }

    def __init__(self, study: Study, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(study, data)
        _word_thresholds(self, self.instance)

    def clean_unit(self) -> str:
        unit: str = self.cleaned_data["unit"]
        return scales.DAYS if unit.casefold() in ("day", scales.DAYS) else unit

    def clean(self) -> None:
        for name in filter(self.cleaned_data.get, ("frequencies", "confidences")):
            try:
                scales.parse(self.cleaned_data[name])
            except BadInput as error:
                self.add_error(name, str(error))


class ThresholdsForm(forms.ModelForm):  # type: ignore[type-arg]
    """For trying thresholds out. It is never saved."""

    class Meta:
        model = Setup
        fields = ["support", "confidence"]

    def __init__(self, setup: Setup, data: Mapping[str, Any] | None) -> None:
        super().__init__(data, initial={"support": setup.support, "confidence": setup.confidence})
        _word_thresholds(self, setup)
