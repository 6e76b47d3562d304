"""The API as a whole: its routes, its OpenAPI document and the page that shows that."""

from typing import Any

from csp.decorators import csp_update
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, re_path
from django.utils.module_loading import import_string
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI, Router, Swagger

from crowdsite.studies import kinds
from crowdsite.studies.views.api import errors, findings, studies, work
from crowdsite.studies.views.api.access import Bearer, JsonParser, only_known_parameters

ABOUT = """\
Make a token on your account page, and send it as `Authorization: Bearer TOKEN`.
Any request is safe to send twice. Lists are paged by cursor, and long work gives a job to poll.
"""
REFUSAL = {
    "description": "A refusal",
    "content": {"application/json": {"schema": errors.Error.model_json_schema()}},
}


class Api(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> Any:
        """Any operation can be refused, and always in the same shape."""
        document = super().get_openapi_schema(**options)
        for operations in document["paths"].values():
            for operation in operations.values():
                operation["responses"]["default"] = REFUSAL
        return document


api = Api(
    title="Crowdsite",
    version="1",
    description=ABOUT,
    urls_namespace="api",
    auth=Bearer(),
    parser=JsonParser(),
    docs=Swagger({"validatorUrl": None}),
    # Swagger UI styles its elements itself, and has its icons in its stylesheet.
    docs_decorator=csp_update({"style-src": ["'unsafe-inline'"], "img-src": ["data:"]}),
)
api.add_decorator(only_known_parameters)
for kind in errors.HANDLED:
    api.add_exception_handler(kind, errors.handle)


def urls() -> tuple[list[Any], str, str]:
    own: list[Router] = [
        import_string(f"{name}.views.api.router") for name in kinds.with_participants()
    ]
    for router in (studies.router, *own, findings.router, work.router):
        api.add_router("", router)
    patterns, app, namespace = api.urls
    for pattern in patterns:
        assert isinstance(pattern, URLPattern)
        pattern.callback = errors.in_json(pattern.callback)
    # Its root is needed to make addresses, and is itself none.
    unknown = re_path("", _unknown, name="unknown")
    return [*patterns[:-1], unknown, patterns[-1]], app, namespace


@csrf_exempt
def _unknown(request: HttpRequest) -> HttpResponse:
    return errors.refusal(
        404, "The API has no such address. None ends in a slash: see /api/v1/docs."
    )
