"""The field in which a researcher or a participant types a term."""

import re
from typing import Any

from django import forms

from crowdsite.files.lists import spaced

INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]")


class TermField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return spaced(INVISIBLE.sub(" ", value or ""))
