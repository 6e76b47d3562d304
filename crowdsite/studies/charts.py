"""A figure together with its text equivalent."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.core.cache import cache
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from crowdsite.studies.models import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TYPES = {"svg": "image/svg+xml", "png": "image/png"}
CACHE_SECONDS = 120
HISTORY_ROWS = 12


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    """What the picture shows, for those who cannot see it too."""
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    draw: Callable[[], Figure]


def history(study: Study, summary: Any) -> list[tuple[int, Any]]:
    """The results' summary by the number of answers, as it stood then, ending with today's."""
    spent = study.ledger.spent
    past = study.milestones.filter(answers__lt=spent).order_by("answers")
    return [*past.values_list("answers", "summary"), (spent, summary)]


def thinned(rows: Sequence[Any]) -> Sequence[Any]:
    """A few evenly spread rows, the last among them."""
    return rows[:: -max(1, len(rows) // HISTORY_ROWS)][::-1]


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
