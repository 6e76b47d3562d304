"""The dashboard and its pictures."""

from collections.abc import Callable
from typing import Any

from django.core.cache import cache
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import etag
from django_htmx.http import reswap

from crowdsite.server import hangs
from crowdsite.studies import kinds
from crowdsite.studies.kinds.results import Chart, Query
from crowdsite.studies.models import Participant, Study
from crowdsite.studies.participants import admission, pay
from crowdsite.studies.results import forecasts
from crowdsite.studies.results.recomputing import stored_results
from crowdsite.studies.views.researcher.listing import search_of
from crowdsite.studies.views.researcher.permissions import study_view

NOTICEABLE_LAG = 5
"""Seconds. A shorter lag is the normal state of a busy study."""
TYPES = {"svg": "image/svg+xml", "png": "image/png", "pdf": "application/pdf"}
CACHE_SECONDS = 120


def query_of(request: HttpRequest) -> Query:
    others = (request.GET.get(name, "") for name in ("sort", "state", "page", "category"))
    return Query(search_of(request), *others)


def live_page(
    request: HttpRequest,
    study: Study,
    template: str | list[str],
    context: Callable[[], dict[str, Any]],
    news: object = "",
) -> HttpResponse:
    """A page that asks for itself again. `context` is called only if something has changed."""
    ledger, now = study.ledger, timezone.now()
    lag = int((now - (ledger.behind_since or now)).total_seconds())
    lag = lag if lag >= NOTICEABLE_LAG else 0
    stamp = f"{ledger.version}.{ledger.last_seq}.{ledger.enrolled}.{study.state}.{lag}.{news}"

    texts = kinds.of(study).texts
    job = texts.under_way(study) if texts and ledger.is_outdated else None
    stamp += f".{job.progress}" if job else ""
    replaced = hangs.latest()
    stamp += f".{replaced:%H%M}" if replaced else ""

    @etag(lambda _: stamp)
    def page(request: HttpRequest) -> HttpResponse:
        shared = {"study": study, "stamp": stamp, "lag": lag, "reading": job, "replaced": replaced}
        return render(request, template, shared | context())

    response = page(request)
    # htmx would put a 304's empty body in place of the page.
    return reswap(response, "none") if response.status_code == 304 else response


@study_view()
def findings(request: HttpRequest, study: Study) -> HttpResponse:
    forecast = None if study.state == Study.State.CLOSED else forecasts.newest(study)
    people, intake = study.participants.exclude(cohort=Participant.Cohort.TEST), None
    news = [forecast and forecast.pk]
    if admission.is_selective(study) or study.turned_away.exists():
        quotas, tallies = list(admission.quotas(study)), study.turned_away.order_by("exit", "pk")
        intake = {"quotas": quotas, "turned_away": tallies}
        news += [sum(each.taken for each in quotas), sum(each.people for each in tallies)]

    def context() -> dict[str, Any]:
        results, pages = stored_results(study), kinds.of(study).pages
        shared = {
            "forecast": forecast,
            "people": people.filter(has_place=True).count(),
            "intake": intake,
            "paid": pay.totals(study),
        }
        if results is None:
            return shared
        return {
            **shared,
            "headline": pages.headline(results.summary),
            "summary": results.summary,
            **pages.findings(study, results, query_of(request)),
        }

    return live_page(
        request, study, f"{study.kind}/findings.html", context, ".".join(map(str, news))
    )


def charts_of(study: Study) -> dict[str, Chart]:
    results = stored_results(study)
    if results is None or not study.ledger.spent:
        return {}
    return dict(kinds.of(study).pages.charts(study, results, public=False))


@study_view()
def pictures(request: HttpRequest, study: Study) -> HttpResponse:
    templates = [f"{study.kind}/pictures.html", "studies/pictures.html"]
    return live_page(request, study, templates, lambda: {"charts": charts_of(study)})


@study_view()
def figure(request: HttpRequest, study: Study, name: str, file_format: str) -> HttpResponse:
    return figure_response(request, study, name, file_format, lambda: charts_of(study).get(name))


def figure_response(
    request: HttpRequest,
    study: Study,
    name: str,
    file_format: str,
    find: Callable[[], Chart | None],
    news: object = "",
) -> HttpResponse:
    """`news` stands for what the figure shows beside the stored results."""
    from crowdsite import figures  # Matplotlib takes half a second to load.

    if file_format not in TYPES:
        raise Http404
    key = f"figure:{study.key}:{study.ledger.version}:{name}:{file_format}:{news}"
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
