"""What the researchers' POST views have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from django.contrib import messages
from django.db.models import Model, QuerySet
from django.forms import BaseForm
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect

from crowdsite.files.errors import BadField, BadInput
from crowdsite.studies.views.researcher.guards import REFUSED, Gone, came_from
from crowdsite.studies.workers import scrubbing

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
    if (row := rows.filter(**{by: number}).first()) is None:
        raise Gone
    return row


@contextmanager
def reporting(request: HttpRequest, success: str = "") -> Iterator[None]:
    """Tell the researcher how it went, on the next page."""
    try:
        yield
    except BadInput as error:
        messages.error(request, str(error))
        request.META[REFUSED] = True
    else:
        if success:
            messages.success(request, success)


@contextmanager
def errors_on(form: BaseForm) -> Iterator[None]:
    """Show a refusal on the form that it came from."""
    try:
        yield
    except BadInput as error:
        field = error.field if isinstance(error, BadField) else None
        form.add_error(field if field in form.fields else None, str(error))


def report_erasure(request: HttpRequest, success: str) -> None:
    if scrubbing.state() == "under way":
        messages.success(request, "It is gone from the site, and its traces are being overwritten.")
    elif scrubbing.is_unfinished():
        messages.error(
            request,
            "It is gone from the site, but its traces on the disk are not overwritten yet. "
            "Crowdsite keeps trying.",
        )
    else:
        messages.success(request, success)


def back(request: HttpRequest, otherwise: str) -> HttpResponse:
    return redirect(came_from(request, otherwise))


def named(request: HttpRequest, rows: QuerySet[M], **address: object) -> M:
    """The row at this address. A form names it by id, as numbers move when a draft loses a row."""
    if "id" in request.POST:
        return chosen(request, rows, "id")
    return get_object_or_404(rows, **address)
