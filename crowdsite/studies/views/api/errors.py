"""Every refusal and failure as JSON, with the field at fault where there is one."""

import logging
from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig, SuspiciousOperation
from django.db import DatabaseError, InterfaceError
from django.http import Http404, HttpRequest, HttpResponseBase, JsonResponse
from django.utils.cache import add_never_cache_headers
from ninja import Schema
from ninja.errors import AuthenticationError, HttpError, ValidationError

from crowdsite.files.errors import BadField, BadInput
from crowdsite.server import disk
from crowdsite.studies.workers import jobs

logger = logging.getLogger(__name__)

AGAIN = {429: "60", 503: "2"}
"""By status, the seconds after which to try again."""
MESSAGES = {
    "extra_forbidden": "This field is not known here: see /api/v1/docs.",
    "model_type": "It must be a JSON object.",
    "string_pattern_mismatch": "It must not be blank, or hold a NUL character.",
}
"""Where pydantic's own would speak of the code."""
HANDLED = (Exception, Http404, HttpError, ValidationError)
"""django-ninja has handlers of its own for these."""


class Error(Schema):
    error: str
    field: str | None = None


def refusal(status: int, message: str, field: str | None = None) -> JsonResponse:
    response = JsonResponse({"error": message, "field": field}, status=status)
    if status in AGAIN:
        response["Retry-After"] = AGAIN[status]
    if status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    return response


def handle(request: HttpRequest, error: Any) -> JsonResponse:
    match error:
        case AuthenticationError():
            return refusal(401, "Send a token that is not revoked, as Authorization: Bearer TOKEN.")
        case RequestDataTooBig():
            limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 2**20
            return refusal(413, f"The limit is {limit:.2g} MB for this request.")
        case HttpError(__cause__=BadInput() | RequestDataTooBig() as cause):  # From the parser.
            return handle(request, cause)
        case HttpError():
            return refusal(error.status_code, str(error))
        case ValidationError():
            place, *within = (first := error.errors[0])["loc"]
            names = within[1:] if place == "body" else within  # The first is the view's own.
            field = "".join(f"[{n}]" if isinstance(n, int) else f".{n}" for n in names)
            message = MESSAGES.get(first["type"], f"{first['msg']}.")
            return refusal(422, message, field.removeprefix(".") or place)
        case jobs.Busy():
            return refusal(503, str(error))
        case BadInput():
            return refusal(422, str(error), error.field if isinstance(error, BadField) else None)
        case PermissionDenied():
            return refusal(403, str(error))
        case Http404():
            return refusal(404, "There is no such thing, or it is not yours to see.")
        case SuspiciousOperation():
            return refusal(400, "The request is too large, or malformed.")
    if disk.note(error):
        return refusal(503, jobs.DISK_FULL)
    logger.error("A request to the API failed.", exc_info=error)
    if isinstance(error, DatabaseError | InterfaceError):
        return refusal(503, "The database did not answer. The request is safe to send again.")
    return refusal(500, "The server failed at this. The request is safe to send again.")


def in_json(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """django-ninja refuses a wrong method in plain text, before any handler."""

    @wraps(view)
    def wrapper(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        response = view(request, **arguments)
        if response.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
            allowed = response["Allow"]
            response = refusal(response.status_code, f"This address takes {allowed}.")
            response["Allow"] = allowed
        add_never_cache_headers(response)
        return response

    return wrapper
