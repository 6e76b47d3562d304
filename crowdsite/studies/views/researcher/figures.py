"""Sending a chart as an image."""

from collections.abc import Callable

from django.core.cache import cache
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from crowdsite.studies.kinds.charts import Chart
from crowdsite.studies.models import Study

TYPES = {"svg": "image/svg+xml", "png": "image/png"}
CACHE_SECONDS = 120


def figure_response(
    request: HttpRequest,
    study: Study,
    name: str,
    file_format: str,
    find: Callable[[], Chart | None],
) -> HttpResponse:
    from crowdsite import figures  # Matplotlib takes half a second to load.

    if file_format not in TYPES:
        raise Http404
    key = f"figure:{study.key}:{study.ledger.version}:{name}:{file_format}"
    if (content := cache.get(key)) is None:
        if (chart := find()) is None:
            raise Http404
        content = figures.render(chart.draw(), file_format)
        cache.set(key, content, CACHE_SECONDS)
    response = HttpResponse(content, content_type=TYPES[file_format])
    # Matplotlib's SVG needs its inline styles, and nothing else.
    response["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'"
    if "download" in request.GET:
        file_name = f"{study.slug}-{name}.{file_format}"
        response["Content-Disposition"] = content_disposition_header(True, file_name) or ""
    return response
