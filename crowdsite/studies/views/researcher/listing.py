"""Sorting and paging long tables, as the address asks."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
from django.core.paginator import Page, Paginator
from django.db.models import Q
from django.http import HttpRequest
from numpy.typing import NDArray

PAGE_SIZE = 50
MAX_SEARCH = 200


def search_of(request: HttpRequest) -> str:
    return " ".join(request.GET.get("q", "").replace("\0", "").split())[:MAX_SEARCH]


def sort_of(request: HttpRequest, keys: Collection[str], default: str) -> str:
    """One of the keys, with a minus before it for downwards."""
    sort = request.GET.get("sort", "")
    return sort if sort.removeprefix("-") in keys else default


def page_of(request: HttpRequest, rows: Any, size: int = PAGE_SIZE) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def in_order(
    rows: NDArray[np.intp], sort: str, keys: Mapping[str, Callable[[], NDArray[Any]]]
) -> NDArray[np.intp]:
    """Row numbers by one of the results' columns. Missing values come last."""
    values = keys[sort.removeprefix("-")]()[rows].astype(float)
    return rows[np.argsort(-values if sort.startswith("-") else values, kind="stable")]


def matching(search: str, *fields: str, whole: bool = False) -> Q:
    """Rows with this text in any of these fields. SQLite's LIKE knows the case of ASCII only."""
    pattern = re.escape(unicodedata.normalize("NFC", search))
    pattern = f"^{pattern}$" if whole else pattern
    return Q(*((f"{name}__iregex", pattern) for name in fields), _connector=Q.OR)
