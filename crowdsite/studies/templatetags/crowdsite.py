"""Filters and tags for the site's templates."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import cycle
from typing import Any

from django import template
from django.db import DatabaseError, InterfaceError
from django.forms import BoundField
from django.template.context import RequestContext
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe
from django.utils.text import Truncator

from crowdsite import phrasing
from crowdsite.server import disk
from crowdsite.studies import kinds
from crowdsite.studies.kinds.results import Tab
from crowdsite.studies.models import Role, Study
from crowdsite.studies.models.study import new_token
from crowdsite.studies.results.forecasts import Price
from crowdsite.studies.views.researcher import guards
from crowdsite.studies.workers import scrubbing

register = template.Library()
register.filter("chance", phrasing.chance)


@register.filter
def percent(share: float | None) -> str:
    return phrasing.percent(share) if isinstance(share, int | float) else "–"


@register.filter
def points(gap: float) -> str:
    """A difference between two shares, with its sign."""
    shown = f"{100 * gap:+z.{0 if abs(gap) >= 0.095 else 1}f}"
    return "0" if shown == "+0.0" else shown.replace("-", "−")


@register.filter
def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else "p > 0.999" if p > 0.999 else f"p = {p:.3f}"


@register.filter
def has_participants(study: Study) -> bool:
    return kinds.of(study).has_participants


@register.filter
def minutes(seconds: float) -> str:
    return f"{seconds / 60:,.1f}"


@register.filter
def cells(row: list[str]) -> str:
    """The start of a row of an imported list."""
    return Truncator(", ".join(filter(None, row))).chars(60)


@register.filter
def sentence(parts: Sequence[str]) -> str:
    """Every second part is stressed. See `Words.parts`."""
    forms = cycle(["{}", "<strong><bdi>{}</bdi></strong>"])
    return mark_safe("".join(map(format_html, forms, parts)))


@register.filter
def options(field: BoundField) -> str:
    choices = tuple(field.field.choices)  # type: ignore[attr-defined]
    return _options(choices, field.value() if field.value() in dict(choices) else None)


@lru_cache(maxsize=256)
def _options(choices: tuple[tuple[str, str], ...], chosen: str | None) -> str:
    """Nearly every question has the same, and a template's loop is slow."""
    marked = ((value, " selected" * (value == chosen), label) for value, label in choices)
    return format_html_join("", '<option value="{}"{}>{}</option>', marked)


@register.simple_tag(takes_context=True)
def guard(context: RequestContext, subject: Any = None) -> str:
    """The hidden fields of a researcher's form. See `crowdsite.studies.views.researcher.guards`."""
    fields = {"csrfmiddlewaretoken": context["csrf_token"], "once": new_token()}
    if study := context.get("study"):
        fields["study"] = study.pk
    if subject:
        # A form that comes back with errors is still about what its first page showed.
        first = subject[0] if isinstance(subject, list) else subject
        earlier = getattr(first, "data", {}).get("shown")
        fields["shown"] = earlier or guards.encode(guards.facts_of(subject))
    return format_html_join("", '<input type="hidden" name="{}" value="{}">', fields.items())


@register.inclusion_tag("parts/price.html", takes_context=True)
def price(context: RequestContext, answers: float, up_to: float | None = None) -> dict[str, Any]:
    """So many answers, or a range of them, with the participants and the money that they take."""
    low, high = (Price(context["study"], n) for n in (answers, answers if up_to is None else up_to))
    return {"low": low, "high": high, "is_range": low.answers != high.answers}


@register.inclusion_tag("parts/tabs.html", takes_context=True)
def tabs(context: RequestContext, level: str, current: str = "") -> dict[str, Any]:
    """A page names the tab that it belongs under. By default that is its own."""
    study, match = context["study"], context.request.resolver_match
    current = current or (match.view_name if match else "")
    all_tabs = _main_tabs(study) if level == "Study" else _design_tabs(study)
    return {
        "level": level,
        "tabs": [
            (tab.label, reverse(tab.page, args=[study.slug]), tab.page == current)
            for tab in all_tabs
            if study.role >= tab.role
        ],
    }


@register.inclusion_tag("parts/sort_heading.html", takes_context=True)
def sort_heading(context: RequestContext, key: str, label: str, first: str = "-") -> dict[str, Any]:
    """A column heading that sorts by `key`: downwards on the first click, unless `first` is ""."""
    now = context["sort"]
    flipped = key if now.startswith("-") else f"-{key}"
    return {
        "request": context.request,
        "label": label,
        "direction": {key: "ascending", f"-{key}": "descending"}.get(now),
        "sort": flipped if now.lstrip("-") == key else first + key,
        "numeric": first == "-",
    }


def _main_tabs(study: Study) -> list[Tab]:
    findings, design = Tab("Findings", "findings"), Tab("Design", "design")
    recruit = Tab("Recruit", "recruit", Role.EDITOR)
    if not kinds.of(study).has_participants:
        work = [design] if study.is_draft else [findings, *kinds.of(study).pages.TABS, design]
    elif study.is_draft:
        work = [design, Tab("Rehearse", "rehearse"), recruit, findings]
    else:
        work = [findings, Tab("Pictures", "pictures"), Tab("Forecast", "forecast")]
        work += [*kinds.of(study).pages.TABS, design, recruit, Tab("Participants", "participants")]
    return [*work, Tab("Export", "exports"), Tab("Team", "team")]


def _design_tabs(study: Study) -> list[Tab]:
    for_participants = [Tab("Consent", "consent"), Tab("Questions", "questions")]
    for_participants += [Tab("Groups and quotas", "grouping"), Tab("Wording", "wording")]
    return [
        Tab("Overview", "design"),
        Tab("Basics", "basics"),
        *kinds.of(study).pages.DESIGN_TABS,
        Tab("Settings", "settings"),
        *(for_participants if kinds.of(study).has_participants else ()),
    ]


@register.inclusion_tag("parts/troubles.html")
def troubles(signed_in: bool) -> dict[str, Any]:
    """The banner that tells researchers what is wrong with the site as a whole."""
    found = {"signed_in": signed_in, "disk": disk.state()}
    with suppress(DatabaseError, InterfaceError):  # The error pages have the banner too.
        found["scrubbing"] = signed_in and scrubbing.is_unfinished()
    return found
