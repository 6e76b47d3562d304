"""The field in which a term is typed, and the forms that check a researcher's terms and rules."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms

from crowdsite.files.lists import MAX_TERM, spaced
from crowdsite.studies.design.fields import LinesField
from mining.models import Term

INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")


class TermField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return spaced(INVISIBLE.sub(" ", value or ""))


class TermForm(forms.Form):
    text = TermField(max_length=MAX_TERM, label="Term")
    synonyms = LinesField(max_lines=500, max_line=MAX_TERM)
    role = forms.ChoiceField(choices=Term.Role.choices, initial="either")


class RuleForm(forms.Form):
    def __init__(self, data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        for name, label in (("if", "When I…"), ("then", "I…")):
            self.fields[name] = LinesField(max_lines=3, max_line=MAX_TERM, label=label)
            self.fields[name].widget.attrs["rows"] = 2
