"""Who is calling, what they may do, and how much they may send."""

from codecs import BOM_UTF8
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from ninja.errors import HttpError
from ninja.parser import Parser
from ninja.security import HttpBearer
from pydantic import BaseModel
from pydantic_core import from_json

from crowdsite.files.errors import BadField
from crowdsite.server import rates
from crowdsite.studies import kinds
from crowdsite.studies.accounts import tokens
from crowdsite.studies.accounts.access import require, studies_of
from crowdsite.studies.models import ApiToken, Role, Study
from crowdsite.studies.views.api.paging import Paging
from crowdsite.studies.views.researcher.permissions import user_of
from crowdsite.studies.workers import jobs

MAX_MEGABYTES = 50
"""Of a list or a study file. Any other body has Django's own limit."""


class Bearer(HttpBearer):
    """A browser's session counts for nothing here, so no request needs a CSRF token."""

    def authenticate(self, request: HttpRequest, token: str) -> ApiToken | None:
        if (found := tokens.find(token.strip())) is None:
            return None
        if not rates.API_CALLS.allows(str(found.user_id)):
            raise HttpError(429, f"The limit is {rates.API_CALLS.times:,} requests a minute.")
        if found.read_only and request.method != "GET":
            raise PermissionDenied("This token is read-only.")
        request.user = found.user
        return found


class Body(BaseModel, strict=True, extra="forbid"):
    """A misspelt field is refused, since its default would act in its place."""


def only_known_parameters(view: Callable[..., Any]) -> Callable[..., Any]:
    """A script that asks for `?page=2` must not be given the first page again."""

    @wraps(view)
    def wrapper(request: HttpRequest, **values: Any) -> Any:
        paging = Paging.model_fields if "paging" in values else ()
        for name in request.GET:
            if name not in values and name not in paging:
                raise BadField(name[:80], "This parameter is not known here: see /api/v1/docs.")
        return view(request, **values)

    return wrapper


def study_of(
    request: HttpRequest,
    slug: str,
    role: Role = Role.VIEWER,
    kind: str = "",
    *,
    any_time: bool = False,
) -> Study:
    """As `study_view` does for a page."""
    study = get_object_or_404(studies_of(user_of(request)), slug=slug)
    if kind not in ("", study.kind, kinds.of(study).team_version_of):
        raise Http404
    require(study, role)
    if not any_time:
        jobs.check_whole(study)
    return study


def large_body(request: HttpRequest) -> bytes:
    if int(request.headers.get("Content-Length") or 0) > MAX_MEGABYTES * 2**20:
        raise HttpError(413, f"The limit is {MAX_MEGABYTES} MB a request.")
    return request.read()


def parsed(body: bytes) -> Any:
    """A body's JSON. Windows may put a byte-order mark before it."""
    try:
        return from_json(body.removeprefix(BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        hint = " For a missing value send null, not NaN." if b"NaN" in body else ""
        raise BadField("body", f"The body is not JSON in UTF-8: {error}.{hint}") from error


class JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return parsed(request.body)


def described(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    """For the OpenAPI document, a body that the view reads itself."""
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}
