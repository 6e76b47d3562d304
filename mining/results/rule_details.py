"""One rule's estimate, with the answers behind it."""

from statistics import fmean
from typing import Any, NamedTuple

from django.db.models import QuerySet

from crowdsite.studies.kinds.charts import Chart
from crowdsite.studies.models import Study
from crowdsite.studies.results import counting
from crowdsite.studies.results.recomputing import stored_results
from mining.analysis import keys, table
from mining.analysis.values import Summary
from mining.engine.findings import MIN_RESPONDENTS
from mining.models import Report
from mining.results.rule_lists import RuleList


class RuleDetails(NamedTuple):
    rule: dict[str, Any]
    reports: QuerySet[Report]
    counts: counting.Counting
    chart: Chart


def of(study: Study, sides: keys.Sides) -> RuleDetails | None:
    """None unless the stored results have the rule, and it may be shown."""
    from mining.results import pictures  # Matplotlib takes half a second to load.

    if (results := stored_results(study)) is None:
        return None
    rules, counts = RuleList(study, results.columns), counting.Counting(results)
    if (row := table.row_of(results.columns, sides)) is None or not rules.showable[row]:
        return None
    seen = counting.logged(study).filter(seq__lte=study.ledger.cursor)
    answers = seen.filter(lease__merged_question=keys.encode(*sides))
    reports = Report.objects.filter(answer__in=answers).order_by("answer__seq")
    asked = reports.filter(volunteered=False).values_list("answer__seq", "frequency", "confidence")
    points = [
        (frequency * confidence, confidence)
        for seq, frequency, confidence in asked
        if confidence is not None and not counts.why_not(seq)
    ]
    rule = rules.with_folded(row)
    rule["people_short"] = max(MIN_RESPONDENTS - Summary(**results.summary).respondents, 0)
    if points:
        rule.update(plain_confidence=fmean(each for _, each in points), meeting=len(points))
    chart = pictures.of_rule(study.mining, rule, points)
    return RuleDetails(rule, reports.select_related("answer__participant"), counts, chart)
