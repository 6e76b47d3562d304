"""Checking plain values, such as a study file's tables, with the forms that check the pages."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from decimal import Decimal
from difflib import get_close_matches
from types import NoneType
from typing import Any, Self, TypeVar

from django import forms

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadField, BadInput
from crowdsite.studies.design.fields import IntegerOrText, LinesField

Form = TypeVar("Form", bound=forms.BaseForm)
NONE_YET = "Nothing in the study can be named here."


class Place(str):
    """A place in a study file, in words. Its `path` is for scripts, as in `terms[0]`."""

    path: str

    @classmethod
    def of(cls, words: str, path: str) -> Self:
        place = cls(words)
        place.path = path
        return place


def fault_at(place: str, key: str, message: str) -> BadInput:
    """Of one key at that place, or with no key, of the place as a whole."""
    path = place.path if isinstance(place, Place) else ""
    field = ".".join(filter(None, (path, key)))
    return BadField(field, message) if field else BadInput(message)


def validated(make: Callable[[Plain | None], Form], table: object, place: str) -> Form:
    """A valid form from a table of values. What the table leaves out keeps its default."""
    blank = make(None)
    table = as_table(table, blank.fields, place)
    for key, value in table.items():
        description, *types = _expected(blank[key])
        has_non_text = type(value) is list and any(type(each) is not str for each in value)
        if has_non_text or type(value) not in (*types, NoneType):
            raise fault_at(place, key, f"{place}: {key} must be {description}.")
    form = make({**{field.name: field.initial for field in blank}, **table})
    if not form.is_valid():
        key, errors = next(iter(form.errors.items()))
        field, message = form.fields.get(key), errors[0]
        if isinstance(field, forms.ChoiceField) and not field.valid_value(table.get(key)):
            choices = ", ".join(str(value) for value, _ in field.widget.choices if value != "")
            message = f"Choose from {choices}." if choices else NONE_YET
        if field:
            raise fault_at(place, key, f"{place}, {key}: {message}")
        raise fault_at(place, "", f"{place}: {message}")
    return form


def as_table(table: object, keys: Collection[str], place: str) -> Plain:
    if not isinstance(table, dict):
        raise fault_at(place, "", f"{place} must be a table of names and values.")
    for key in table:
        if key not in keys:
            near = get_close_matches(key, list(keys), n=1)
            known = f"Known are: {', '.join(keys)}." if keys else NONE_YET
            hint = f"Did you mean {near[0]}?" if near else known
            raise fault_at(place, key[:80], f"{place}: {key[:80]!r} is not known here. {hint}")
    return table


def entries(document: Plain, name: str, limit: int) -> Iterator[tuple[str, Any]]:
    """Each entry of a list in the file, with its place."""
    found = document.get(name, [])
    if not isinstance(found, list):
        raise BadField(name, f"{name} must be a list: start each entry with [[{name}]].")
    if len(found) > limit:
        raise BadField(name, f"{name} has {len(found):,} entries, and the limit is {limit:,}.")
    for number, entry in enumerate(found, 1):
        yield Place.of(f"[[{name}]] number {number}", f"{name}[{number - 1}]"), entry


@contextmanager
def at(place: str) -> Iterator[None]:
    """Name the place in any error about it."""
    try:
        yield
    except BadInput as error:
        key = error.field if isinstance(error, BadField) else ""
        raise fault_at(place, key, f"{place}: {error}") from error


@contextmanager
def entry_at(index: int) -> Iterator[None]:
    """Name an entry of a script's list in any error about it, as in `[3].title`."""
    try:
        yield
    except BadInput as error:
        field = f".{error.field}" if isinstance(error, BadField) else ""
        raise BadField(f"[{index}]{field}", str(error)) from error


def _expected(bound: forms.BoundField) -> tuple[Any, ...]:
    field = bound.field
    if isinstance(field, LinesField):
        return "a list of texts", list
    if isinstance(field, IntegerOrText):
        return "a whole number, or text in quotation marks", int, str
    if isinstance(field, forms.BooleanField):
        return "true or false", bool
    if isinstance(field, forms.FloatField | forms.DecimalField):
        return "a number", int, float, Decimal
    if isinstance(field, forms.IntegerField) or type(bound.initial) is int:
        return "a whole number", int
    return "text in quotation marks", str
