"""Sorting and paging long tables, as the address asks."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest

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
