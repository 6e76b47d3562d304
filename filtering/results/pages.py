"""What filtering adds to the shared pages. See `kinds.results.Pages`."""

from collections.abc import Mapping, Sequence
from typing import Any

from crowdsite.analysis import Plain, Results
from crowdsite.studies.kinds.results import Chart, Query, Tab
from crowdsite.studies.language.wording import Words
from crowdsite.studies.models import Study
from crowdsite.studies.participants import attendance
from filtering import inputs
from filtering.analysis.values import Summary
from filtering.design.criteria import CLARIFIED
from filtering.design.searches import update_name
from filtering.engine.findings import State
from filtering.engine.text.stop import CONFIDENCE, EVERY_ITEM, fewest_finds
from filtering.models import criteria_of, items_of, known_in
from filtering.results import audits, sources
from filtering.results.item_lists import ItemList

TABS: Sequence[Tab] = (
    Tab("Review", "filtering:review"),
    Tab("Confirm", "filtering:confirm"),
)
DESIGN_TABS: Sequence[Tab] = (
    Tab("Criteria", "filtering:criteria"),
    Tab("Items", "filtering:items"),
    Tab("Searches", "filtering:searches"),
    Tab("Duplicates", "filtering:duplicates"),
)
SHARED = "It lists the kept items by title and id, and shows no participant and no single vote."
PEOPLE_COLUMN = "Estimated accuracy"
REPORTED_ITEMS = 500


def findings(study: Study, results: Results, query: Query) -> Plain:
    items, start, bar = ItemList(study, results), 0, []
    summary = items.summary
    for state in ("kept", "rejected", "unread", "review", "pending"):
        bar.append((state, start, getattr(summary, state)))
        start += getattr(summary, state)
    return {
        **items.sections(query),
        "criteria": criteria_summaries(study, summary),
        "bar": bar,
        **stop_facts(summary),
        "awaited": awaited(study),
        "saved": summary.fixed_on_decided and summary.votes_on_decided / summary.fixed_on_decided,
    }


def stop_facts(summary: Summary) -> Plain:
    if not summary.text:
        return {}
    percent = summary.text.percent
    return {
        "text": summary.text,
        "confidence": CONFIDENCE,
        "words_count": any(summary.text.earned),
        "fewest_finds": percent < EVERY_ITEM and fewest_finds(percent),
    }


def awaited(study: Study) -> Plain | None:
    """Whom the open items of a team's screening wait for."""
    if not attendance.goes_by_links(study) or study.state == Study.State.CLOSED:
        return None
    return {"unused": attendance.unused_links(study).count()}


def criteria_summaries(study: Study, summary: Summary) -> list[dict[str, Any]]:
    return [
        {
            **dict(figures),
            "criterion": criterion,
            "cost": figures.votes / figures.rejected if figures.rejected else None,
        }
        for criterion, figures in zip(criteria_of(study), summary.criteria, strict=False)
    ]


def headline(summary: Plain) -> str:
    counts = Summary(**summary)
    undecided = {
        "set aside unread": counts.unread,
        "to review": counts.review,
        "pending": counts.pending,
    }
    others = (f", {count:,} {name}" for name, count in undecided.items() if count)
    return f"{counts.kept:,} kept, {counts.rejected:,} rejected{''.join(others)}"


def charts(study: Study, results: Results, *, public: bool) -> Mapping[str, Chart]:
    from filtering.results import pictures  # Matplotlib takes half a second to load.

    return pictures.of_study(study, results, public=public)


def report(study: Study, results: Results, *, public: bool) -> Plain:
    items = ItemList(study, results)
    summary, setup, found = items.summary, study.filtering, sources.by_search(study)
    return {
        "setup": setup,
        "criteria": criteria_summaries(study, summary),
        "kept": items.verdicts(items.in_state(State.KEPT)[:REPORTED_ITEMS]),
        "records": sources.total(found),
        "sources": list(sources.by_source(found).items()),
        "updates": [(update_name(n), counts) for n, counts in sources.by_update(found).items()],
        "screened": summary.kept + summary.rejected,
        **stop_facts(summary),
        "undecided": summary.pending + summary.review,
        "overridden": int(results.columns["overridden"].sum()),
        "known": known_in(study).count(),
        "reworded": study.all_criteria.filter(retired=True).exclude(votes=None).count(),
        "clarified": study.decisions.filter(topic=CLARIFIED.topic, undone=False).count(),
        "audit": audits.outcome(study, results.columns),
    }


def design_facts(study: Study, words: Words) -> Plain:
    return {
        "setup": study.filtering,
        "reads_text": inputs.settings(study).reads_text,
        "confidence": CONFIDENCE,
        "items": items_of(study).count(),
        "criteria": criteria_of(study),
        "practice": known_in(study).filter(practice=True).count(),
        "hidden": known_in(study).filter(practice=False).count(),
    }
