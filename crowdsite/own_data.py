"""Checking data from outside the site: a bundle, or a researcher's own rows. Free of Django."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from pydantic import AfterValidator, BaseModel, ValidationError

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput

Model = TypeVar("Model", bound=BaseModel)


def checked(model: type[Model], data: object, place: str = "") -> Model:
    """`BadInput` names the first fault. A field's description says what its value must be."""
    try:
        return model.model_validate(data)
    except ValidationError as errors:
        error = errors.errors()[0]
        name = ".".join(map(str, error["loc"]))
        if error["type"] == "missing":
            raise BadInput(f"{place} has no {name}.") from errors
        wanted = error["msg"].removeprefix("Value error, ").removeprefix("Input should be ")
        if error["type"] != "value_error" and name in model.model_fields:
            wanted = model.model_fields[name].description or wanted
        subject = ": ".join(filter(None, (place, name)))
        raise BadInput(f"{subject} must be {wanted}, not {error['input']!r:.80}.") from errors


def one_of(choices: Sequence[str]) -> AfterValidator:
    def check(value: str) -> str:
        if value not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return value

    return AfterValidator(check)


def own_rows(model: type[Model], rows: Iterable[Plain]) -> Iterator[tuple[str, Model]]:
    """Each row with its place."""
    for number, cells in enumerate(rows, 1):
        yield f"Row {number}", own_row(model, cells, f"Row {number}")


def own_row(model: type[Model], cells: Plain, place: str) -> Model:
    """An empty cell, which pandas gives as NaN, counts as missing."""
    if not hasattr(cells, "items"):
        raise BadInput('Give each row as a dict. For a data frame, use .to_dict("records").')
    return checked(model, {name: v for name, v in cells.items() if not _is_empty(v)}, place)


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str | float) and (value == "" or value != value))
