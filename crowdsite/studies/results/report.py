"""A study's report: one HTML file that needs nothing else, and that can be shared by a link."""

import base64
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path

from django.contrib.staticfiles import finders
from django.core.cache import caches
from django.db.models import Count, Max, Min, Q
from django.template.loader import render_to_string

from crowdsite import analysis
from crowdsite.analysis import Plain
from crowdsite.studies import kinds
from crowdsite.studies.design import questions
from crowdsite.studies.kinds.results import Chart
from crowdsite.studies.log.ledger import locked, log_change, snapshot
from crowdsite.studies.models import Link, Participant, Study
from crowdsite.studies.participants import questionnaire
from crowdsite.studies.results import counting, sample
from crowdsite.studies.results.recomputing import current_results, stored_results
from crowdsite.studies.workers import jobs

Exit = Participant.Exit
ROUTES = {Study.Platform.OPEN: "an open link", Study.Platform.TEAM: "personal links"}
"""Any other way in goes by its platform's name."""
FRESH_SECONDS = 60
"""A shared page shows new answers after this long, so that many readers cost little."""


def html(study: Study, *, public: bool) -> str:
    """Call it within a snapshot. A public report leaves out what could tell on a participant."""
    # Anyone can ask for the public one, so it must not set off a recompute of the whole log.
    kind, results = kinds.of(study), (public and stored_results(study)) or current_results(study)
    charts = kind.pages.charts(study, results, public=public) if study.ledger.spent else {}
    own = kind.pages.report(study, results, public=public)
    context = {
        "study": study,
        "public": public,
        "stylesheet": stylesheet(),
        "engine": analysis.ENGINE_VERSION,
        "summary": results.summary,
        "headline": kind.pages.headline(results.summary),
        "flow": _flow(study),
        "eligibility": [] if public else _eligibility(study),
        "not_counted": counting.Counting(results).reasons(),
        "sample": sample.describe(study, results, public=public),
        **own,
        "charts": [(each, _embedded(each)) for each in (*own.get("charts", ()), *charts.values())],
    }
    return render_to_string(f"{study.kind}/report.html", context)


def chunks(study: Study) -> Iterator[bytes]:
    yield html(study, public=False).encode()


def share(study: Study, by: str) -> None:
    with locked(study):
        if study.links.get_or_create(purpose=Link.Purpose.RESULTS)[1]:
            log_change(study, by, "Shared the results by a link.")


def shared_page(token: str) -> str | None:
    """The public report behind a link, if there is such a link. Decisions show at once."""
    with snapshot():
        shared = Study.objects.filter(links__purpose=Link.Purpose.RESULTS, links__token=token)
        if (study := shared.select_related("ledger").first()) is None:
            return None
        jobs.check_whole(study)
        ledger = study.ledger
        decided = (ledger.epoch, ledger.computed_epoch, ledger.engine, study.changes.count())
        key = ":".join(map(str, ("shared", study.key, *decided)))
        return caches["default"].get_or_set(key, lambda: html(study, public=True), FRESH_SECONDS)


@cache
def stylesheet() -> str:
    paths = (finders.find(f"crowdsite/{name}.css") for name in ("site", "researcher"))
    return "".join(Path(str(path)).read_text(encoding="utf-8") for path in paths)


def security_policy() -> str:
    """Lets the report use its own stylesheet and figures, and nothing else."""
    digest = base64.b64encode(sha256(stylesheet().encode()).digest()).decode()
    return (
        f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )


def _embedded(chart: Chart) -> str:
    from crowdsite import figures  # Matplotlib takes half a second to load.

    svg = figures.render(chart.draw(), "svg")
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def _eligibility(study: Study) -> list[tuple[str, str]]:
    """Outsiders are not told, since they could then answer so as to get in."""
    screening = (each for each in questionnaire.of(study) if each.screens)
    return [(each.text, questions.eligibility(each)) for each in screening]


def _flow(study: Study) -> Plain:
    """How many people came, and what became of them and their answers."""
    main = study.participants.filter(cohort=Participant.Cohort.MAIN)
    counts = main.aggregate(
        people=Count("pk"),
        finished=Count("pk", filter=Q(exit__in=Participant.PAYING)),
        skipped=Count("pk", filter=Q(exit=Exit.SKIPPED)),
        failed=Count("pk", filter=Q(exit=Exit.FAILED)),
        ineligible=Count("pk", filter=Q(exit=Exit.INELIGIBLE)),
        over_quota=Count("pk", filter=Q(exit=Exit.QUOTA)),
        unscreened=Count("pk", filter=Q(exit="", has_place=False)),
        unfinished=Count("pk", filter=Q(exit="", has_place=True)),
        excluded=Count("pk", filter=Q(left_out=True)),
    )
    counts |= counting.logged(study).aggregate(
        answers=Count("pk"),
        answering=Count("participant", distinct=True),
        first=Min("at"),
        last=Max("at"),
    )
    platforms = map(Study.Platform, sorted(set(main.values_list("route", flat=True))))
    counts["routes"] = [ROUTES.get(platform, platform.label) for platform in platforms]
    counts["turned_away"] = study.turned_away.order_by("exit", "pk")
    placed = study.participants.filter(has_place=True)
    confirming = placed.filter(cohort=Participant.Cohort.CONFIRM).count()
    return {**counts, "confirming": confirming, "erased": study.ledger.erased}
