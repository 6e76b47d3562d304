"""Who is calling, what they may do, and how much they may send."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from ninja.errors import HttpError
from ninja.security import HttpBearer

from crowdsite.server import rates
from crowdsite.studies import kinds
from crowdsite.studies.accounts import tokens
from crowdsite.studies.accounts.access import require, studies_of
from crowdsite.studies.models import ApiToken, Role, Study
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


def described(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    """For the OpenAPI document, a body that the view reads itself."""
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}
