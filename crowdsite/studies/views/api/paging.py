"""Lists by cursor. Each goes by a key that never changes, so no row is missed or given twice."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from ninja import Field, Schema

from crowdsite.analysis import Plain
from crowdsite.studies.kinds.results import Keyed, number_of

M = TypeVar("M", bound=Model)
USUAL_PAGE, LONGEST_PAGE = 500, 1000


class Paging(Schema):
    cursor: str = Field("", max_length=120, description="That of the page before.")
    limit: int = Field(USUAL_PAGE, ge=1, le=LONGEST_PAGE)

    @property
    def wanted(self) -> int:
        """With one more row, which shows whether this page is the last."""
        return self.limit + 1

    def page(self, name: str, rows: Keyed) -> dict[str, Any]:
        """From up to `wanted` rows."""
        shown = rows[: self.limit]
        cursor = shown[-1][0] if shown else self.cursor
        return {name: [row for _, row in shown], "cursor": cursor, "more": len(rows) > len(shown)}

    def of_rows(
        self, name: str, rows: QuerySet[M], shown: Callable[[M], Plain], key: str = "pk"
    ) -> dict[str, Any]:
        later = rows.filter(**{f"{key}__gt": number_of(self.cursor)}).order_by(key)
        return self.page(
            name, [(str(getattr(row, key)), shown(row)) for row in later[: self.wanted]]
        )


class Page(Schema):
    cursor: str = Field(description="Send it to get what follows, now or later.")
    more: bool = Field(description="Whether anything follows now.")
