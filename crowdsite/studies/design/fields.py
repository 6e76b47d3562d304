"""Form fields that the pages and the study file share."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError


class LinesField(forms.CharField):
    """A list of texts: one to a line in a page, and a list in a study file."""

    def __init__(self, *, max_lines: int, max_line: int, rows: int = 4, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": rows}), **options)
        self.max_lines, self.max_line = max_lines, max_line

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return not self.disabled and self._lines(initial) != self._lines(data)

    def clean(self, value: Any) -> list[str]:
        lines = self._lines(super().clean(self.prepare_value(value)))
        if len(lines) > self.max_lines:
            raise ValidationError(f"Give at most {self.max_lines} lines, not {len(lines)}.")
        for number, line in enumerate(lines, 1):
            if len(line) > self.max_line:
                raise ValidationError(f"Line {number} has over {self.max_line} characters.")
        return lines

    def _lines(self, value: Any) -> list[str]:
        lines = (self.prepare_value(value) or "").splitlines()
        return [" ".join(line.split()) for line in lines if line.strip()]


class ParagraphsField(forms.CharField):
    """Browsers send a line break as two characters, which would count as a change."""

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class IntegerOrText(forms.CharField):
    """A study file may give it as a whole number or as a word."""
