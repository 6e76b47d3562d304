"""What the researchers' POST views have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.contrib import messages
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import url_has_allowed_host_and_scheme

from crowdsite.files.errors import BadInput

M = TypeVar("M", bound=Model)
MAX_DIGITS = 9


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def number_in(text: str | None) -> int | None:
    text = text or ""
    return int(text) if text.isascii() and text.isdigit() and len(text) <= MAX_DIGITS else None


def chosen(request: HttpRequest, rows: QuerySet[M], name: str, by: str = "pk") -> M:
    """The row whose number the form sent."""
    if (number := number_in(request.POST.get(name))) is None:
        raise Http404
    return get_object_or_404(rows, **{by: number})


@contextmanager
def reporting(request: HttpRequest, success: str = "") -> Iterator[None]:
    """Tell the researcher how it went, on the next page."""
    try:
        yield
    except BadInput as error:
        messages.error(request, str(error))
    else:
        if success:
            messages.success(request, success)


def back(request: HttpRequest, otherwise: str) -> HttpResponse:
    """To the page that the form was on, with its search and its place in a table."""
    referer = request.headers.get("Referer", "")
    safe = url_has_allowed_host_and_scheme(referer, {request.get_host()})
    return redirect(referer if safe else otherwise)
