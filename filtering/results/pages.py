"""What filtering adds to the shared pages. See `kinds.results.Pages`."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.http import HttpRequest

from crowdsite.analysis import Plain, Results
from crowdsite.studies.kinds.charts import Chart
from crowdsite.studies.kinds.results import Tab
from crowdsite.studies.language.wording import Words
from crowdsite.studies.models import Study
from crowdsite.studies.participants import attendance
from filtering.design.criteria import CLARIFIED
from filtering.engine.findings import State
from filtering.models import criteria_of, known_in
from filtering.results import audits
from filtering.results.item_lists import ItemList

TABS: Sequence[Tab] = (
    Tab("Review", "filtering:review"),
    Tab("Confirm", "filtering:confirm"),
)
DESIGN_TABS: Sequence[Tab] = (
    Tab("Criteria", "filtering:criteria"),
    Tab("Items", "filtering:items"),
)
SHARED = "It lists the kept items by title and id, and shows no participant and no single vote."
PEOPLE_COLUMN = "Estimated accuracy"
REPORTED_ITEMS = 500


def findings(request: HttpRequest, study: Study, results: Results) -> Plain:
    summary, start, bar = results.summary, 0, []
    for state in ("kept", "rejected", "review", "pending"):
        bar.append((state, start, summary[state]))
        start += summary[state]
    return {
        **ItemList(study, results).sections(request),
        "criteria": criteria_summaries(study, summary),
        "bar": bar,
        "awaited": awaited(study),
        "saved": summary["fixed_on_decided"]
        and summary["votes_on_decided"] / summary["fixed_on_decided"],
    }


def awaited(study: Study) -> Plain | None:
    """Whom the open items of a team's screening wait for."""
    if not attendance.goes_by_links(study) or study.state == Study.State.CLOSED:
        return None
    return {"unused": attendance.unused_links(study).count()}


def criteria_summaries(study: Study, summary: Plain) -> list[dict[str, Any]]:
    return [
        {
            **figures,
            "criterion": criterion,
            "cost": figures["votes"] / figures["rejected"] if figures["rejected"] else None,
        }
        for criterion, figures in zip(criteria_of(study), summary["criteria"], strict=False)
    ]


def headline(summary: Plain) -> str:
    names = {"kept": "kept", "rejected": "rejected", "review": "to review", "pending": "pending"}
    shown = (state for state in names if summary[state] or state in ("kept", "rejected"))
    return ", ".join(f"{summary[state]:,} {names[state]}" for state in shown)


def charts(study: Study, results: Results, *, public: bool) -> Mapping[str, Chart]:
    from filtering.results import pictures  # Matplotlib takes half a second to load.

    return pictures.of_study(study, results.summary, public=public)


def report(study: Study, results: Results, *, public: bool) -> Plain:
    summary, setup, items = results.summary, study.filtering, ItemList(study, results)
    return {
        "setup": setup,
        "headline": headline(summary),
        "criteria": criteria_summaries(study, summary),
        "kept": items.verdicts(items.in_state(State.KEPT)[:REPORTED_ITEMS]),
        "identified": summary["imported"] + setup.repeats,
        "screened": summary["kept"] + summary["rejected"],
        "undecided": summary["pending"] + summary["review"],
        "overridden": int(results.columns["overridden"].sum()),
        "known": known_in(study).count(),
        "reworded": study.all_criteria.filter(retired=True).exclude(votes=None).count(),
        "clarified": study.decisions.filter(topic=CLARIFIED.topic, undone=False).count(),
        "audit": audits.outcome(study, results.columns),
    }


def design_facts(study: Study, words: Words) -> Plain:
    return {
        "setup": study.filtering,
        "criteria": criteria_of(study),
        "practice": known_in(study).filter(practice=True).count(),
        "hidden": known_in(study).filter(practice=False).count(),
    }
