"""A study's results in a section for each state: all at a glance, or one of them in full."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from django.core.paginator import Paginator
from numpy.typing import NDArray

FULL_PAGE = 50


class Query(NamedTuple):
    """What a reader asks to see. An unknown sort, state or page means the usual one."""

    search: str = ""
    sort: str = ""
    state: str = ""
    page: str = ""


def sections(
    query: Query,
    rows: Mapping[Any, NDArray[np.intp]],
    glance: Mapping[Any, int],
    sort_keys: Mapping[str, Callable[[], NDArray[Any]]],
    usual_sort: str,
) -> dict[str, Any]:
    """By state, `rows` holds the results' row numbers and `glance` how many of them to show.

    A sort is the name of a key, with a minus before it for downwards. Missing values come last.
    """
    sort = query.sort if query.sort.removeprefix("-") in sort_keys else usual_sort
    values = sort_keys[sort.removeprefix("-")]().astype(float) * (-1 if sort[0] == "-" else 1)
    only = query.state if query.state in rows else ""
    found = []
    for state in [only] if only else rows:
        ordered: Any = rows[state][np.argsort(values[rows[state]], kind="stable")]
        page = Paginator(ordered, FULL_PAGE if only else glance[state]).get_page(query.page)
        found.append({"state": str(state), "count": len(ordered), "page": page})
    return {"sections": found, "only": only, "search": query.search, "sort": sort}
