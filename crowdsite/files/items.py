"""What makes an item valid, whether it comes from a list, a study file or a form."""

import re
from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from crowdsite.files.errors import BadField

MAX_ID = 200
MAX_TITLE = 1_000
MAX_TEXT = 50_000
MAX_LINK = 2_000
LINK = re.compile(r"https?://[^\s/\\?#\x00-\x1f][^\s\x00-\x1f]*", re.IGNORECASE | re.ASCII)

Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]  # PostgreSQL cannot store a NUL.
Name = Annotated[Text, Field(max_length=MAX_TITLE)]
STRIPPED = AfterValidator(str.strip)


class ItemContent(BaseModel, strict=True, frozen=True, extra="forbid"):
    id: Annotated[Text, Field(max_length=MAX_ID), STRIPPED] = ""
    title: Annotated[Name, STRIPPED] = ""
    text: Annotated[Text, Field(max_length=MAX_TEXT), STRIPPED] = ""
    link: Annotated[Text, Field(max_length=MAX_LINK), STRIPPED] = ""
    fields: dict[Name, Annotated[Text, Field(max_length=MAX_TEXT)]] = {}

    @classmethod
    def of(cls, values: Mapping[str, object]) -> Self:
        """Raises `BadField` for the first fault, in a researcher's words."""
        try:
            item = cls.model_validate(values)
        except ValidationError as error:
            raise _explained(error) from error
        if not (item.title or item.text):
            raise BadField("title", "It has no title or text.")
        if item.link and not LINK.fullmatch(item.link):
            raise BadField("link", "The link must start with https:// or http://.")
        return item


def too_long(what: str, text: str, limit: int) -> str:
    return f"The {what} has {len(text):,} characters, and the limit is {limit:,}."


def _explained(error: ValidationError) -> BadField:
    fault = error.errors()[0]
    field, *within = map(str, fault["loc"])
    what = f"{'name of the ' * (len(within) > 1)}field “{within[0][:80]}”" if within else field
    if fault["type"] == "string_too_long":
        return BadField(field, too_long(what, fault["input"], fault["ctx"]["max_length"]))
    messages = {
        "dict_type": 'The fields must be a table, such as { year = "2020" }.',
        "string_pattern_mismatch": f"The {what} holds a NUL character, which is not text.",
        "extra_forbidden": f"An item has no field named “{what[:80]}”.",
    }
    usual = f"The {what} must be text in quotation marks."
    return BadField(field, messages.get(fault["type"], usual))
