"""Serving items' images, to researchers and to participants."""

from django.http import FileResponse, Http404, HttpRequest
from django.views.decorators.http import require_safe

from crowdsite.studies.models import Study
from crowdsite.studies.views.participant import seats
from crowdsite.studies.views.researcher.permissions import study_view
from filtering.design import images


@study_view(kind="filtering")
def image(request: HttpRequest, study: Study, name: str) -> FileResponse:
    return _image(study, name)


@require_safe
def participant_image(request: HttpRequest, scope: str, name: str) -> FileResponse:
    if not (browsers := seats.browsers(request, scope)):
        raise Http404
    return _image(browsers[0].participant.study, name)


def _image(study: Study, name: str) -> FileResponse:
    if not (path := images.path(study, name)).is_file():
        raise Http404
    return FileResponse(path.open("rb"), headers={"Cache-Control": "private, max-age=3600"})
