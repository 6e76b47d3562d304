"""The page on which a researcher makes a forest plot, and its files."""

from hashlib import sha256
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from crowdsite.engine.arrays import Bools
from crowdsite.studies.kinds.results import Chart
from crowdsite.studies.log.ledger import snapshot
from crowdsite.studies.models import Study
from crowdsite.studies.participants.groups import groupings
from crowdsite.studies.results.recomputing import stored_results
from crowdsite.studies.views.researcher.findings import figure_response
from crowdsite.studies.views.researcher.listing import search_of
from crowdsite.studies.views.researcher.permissions import study_view
from mining.analysis import keys, table
from mining.engine.findings import State
from mining.engine.rules import Rule
from mining.results import forest, waves
from mining.results.splits import OwnAnswers, Split

BY_WAVE = "later-waves"
"""No grouping has a hyphen in its name."""
OFFERED, USUAL = 30, 8
"""Of the findings: so many can be ticked, and so many are where there is no hypothesis."""
MOST_CHOSEN = 100


class Plot(NamedTuple):
    own: OwnAnswers
    rules: list[Rule]
    by: str
    measure: str
    chart: Chart | None

    def slug(self, rule: Rule) -> str:
        return keys.to_slug(self.own.vocabulary.sides(rule))


@study_view(kind="mining")
def page(request: HttpRequest, study: Study) -> HttpResponse:
    context: dict[str, Any] = {"study": study, "search": search_of(request)}
    if plot := _plot(request, study):
        ways = [("", "Everyone together"), *((g.name, g.label) for g in groupings(study))]
        ways += [(BY_WAVE, "Wave")] if study.waves.exists() else []
        picked = {"rule": list(map(plot.slug, plot.rules)), "by": plot.by, "measure": plot.measure}
        offered = [
            (plot.slug(rule), plot.own.rules.parts(plot.own.vocabulary.sides(rule)))
            for rule in _offered(plot, context["search"])
        ]
        context.update(picked, chart=plot.chart, query=urlencode(picked, doseq=True))
        context.update(ways=ways, measures=forest.MEASURES, offered=offered)
    return render(request, "mining/forest.html", context)


@study_view(kind="mining")
def figure(request: HttpRequest, study: Study, file_format: str) -> HttpResponse:
    def chart() -> Chart | None:
        return plot.chart if (plot := _plot(request, study)) else None

    picked = [request.GET.getlist(name) for name in ("rule", "by", "measure")]
    news = sha256(repr((picked, study.ledger.last_seq, study.ledger.undos)).encode()).hexdigest()
    return figure_response(request, study, "forest", file_format, chart, news)


def _plot(request: HttpRequest, study: Study) -> Plot | None:
    """What the address asks for. Anything unknown in it means the usual."""
    by, measure = request.GET.get("by", ""), request.GET.get("measure", "")
    measure = measure if measure in forest.MEASURES else forest.MEASURES[0]
    with snapshot():
        if not study.ledger.spent or (results := stored_results(study)) is None:
            return None
        own = OwnAnswers(study, results)
        repeated = waves.following(own) if by == BY_WAVE else []
        rules = _chosen(own, request.GET.getlist("rule")) or _usual(own, [r.rule for r in repeated])
        if grouping := next((each for each in groupings(study) if each.name == by), None):
            found = forest.by_group(Split(own, grouping), rules)
        elif repeated:
            found = forest.by_wave(own, repeated, rules)
        else:
            found, by = forest.overall(own, rules), ""
    return Plot(own, rules, by, measure, forest.chart(own, found, measure) if rules else None)


def _chosen(own: OwnAnswers, slugs: list[str]) -> list[Rule]:
    sides = (keys.from_slug(slug[:100]) for slug in slugs[:MOST_CHOSEN])
    rules = (own.vocabulary.rule(each) for each in sides if each[0])
    return list(dict.fromkeys(filter(None, rules)))


def _usual(own: OwnAnswers, repeated: list[Rule]) -> list[Rule]:
    listed = repeated or [each.rule for each in own.tested if each.rule]
    significant = own.rules.in_state(State.SIGNIFICANT) & own.rules.stands_alone
    return list(dict.fromkeys(listed)) or _best(own, significant, USUAL)


def _offered(plot: Plot, search: str) -> list[Rule]:
    own = plot.own
    asked = own.rules.showable & own.rules.matching(search) & (own.rules.columns["people"] > 0)
    again = own.study.listed_rules.filter(wave__gt=1).values_list("key", flat=True)
    listed = (
        *(each.rule for each in own.tested),
        *map(own.vocabulary.rule, map(keys.decode, again)),
    )
    return list(dict.fromkeys(filter(None, (*plot.rules, *listed, *_best(own, asked, OFFERED)))))


def _best(own: OwnAnswers, among: Bools, most: int) -> list[Rule]:
    rows = own.rules.best_first(among)[:most].tolist()
    return list(
        filter(None, (own.vocabulary.rule(table.sides(own.rules.columns, r)) for r in rows))
    )
