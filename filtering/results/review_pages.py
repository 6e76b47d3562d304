"""What a review adds to the shared pages. See `kinds.results.Pages`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from crowdsite.analysis import Plain, Results
from crowdsite.phrasing import counted
from crowdsite.studies.kinds.results import Chart, Query, Tab
from crowdsite.studies.language.wording import Words
from crowdsite.studies.models import Role, Study
from filtering.analysis.values import ReviewSummary
from filtering.engine.team.screening import CODES, Standing
from filtering.engine.team.tally import Stage
from filtering.engine.text.stop import CONFIDENCE, EVERY_ITEM, fewest_finds
from filtering.models import Judgement, criteria_of, items_of, searches_of
from filtering.results import pages
from filtering.results.prisma import Prisma

TABS: Sequence[Tab] = (
    Tab("Screen", "filtering:screen", Role.EDITOR),
    Tab("Conflicts", "filtering:conflicts"),
    Tab("Full texts", "filtering:full-texts", Role.EDITOR),
    Tab("Records", "filtering:papers"),
    Tab("PRISMA", "filtering:prisma"),
)
DESIGN_TABS = pages.DESIGN_TABS
SHARED = "It has the PRISMA figure and the included reports, and shows no name, vote or note."
PEOPLE_COLUMN = ""
SHOWN = {
    Stage.ABSTRACT: (Standing.TO_SCREEN, Standing.CONFLICT, Standing.EXCLUDED, Standing.UNREAD),
    Stage.FULL_TEXT: (
        *(Standing.TO_ASSESS, Standing.FULL_TEXT_CONFLICT, Standing.NOT_RETRIEVED),
        *(Standing.FULL_TEXT_EXCLUDED, Standing.INCLUDED),
    ),
}
SHORT_NAMES = {
    Standing.CONFLICT: "in conflict",
    Standing.EXCLUDED: "excluded",
    Standing.TO_ASSESS: "to assess",
    Standing.FULL_TEXT_CONFLICT: "in conflict",
    Standing.FULL_TEXT_EXCLUDED: "excluded",
}


def findings(study: Study, results: Results, query: Query) -> Plain:
    summary = ReviewSummary(**results.summary)
    people = study.participants.order_by("number").values_list("number", "reviewer__name", "paid")
    names, counts = {number: name for number, name, _ in people}, summary.counts
    abstracts, full_texts = (
        [
            (each, SHORT_NAMES.get(each, each), counts[each])
            for each in shown
            if counts[each] or each != Standing.UNREAD
        ]
        for shown in SHOWN.values()
    )
    waiting = results.columns["standing"] == CODES[Standing.TO_SCREEN]
    return {
        **_stop_facts(study, summary),
        "abstracts": abstracts,
        "full_texts": full_texts,
        "passed": sum(counts[each] for each in SHOWN[Stage.FULL_TEXT]),
        "half_done": int(np.count_nonzero(results.columns["votes"][waiting, 0])),
        "agreements": [
            (each, names[each.first], names[each.second], each.agreed / each.records)
            for each in summary.agreements
        ],
        "reviewers": [row for row in people if row[2]],
    }


def _stop_facts(study: Study, summary: ReviewSummary) -> Plain:
    """Under the names that the crowd's sentence on the stop takes."""
    percent = study.filtering.find_percent
    return {
        "is_ordered": summary.is_ordered,
        "reading_state": {
            "unread": summary.counts[Standing.UNREAD],
            "pending": summary.counts[Standing.TO_SCREEN],
        },
        "text": {"percent": percent, "stop": summary.stop},
        "confidence": CONFIDENCE,
        "fewest_finds": percent < EVERY_ITEM and fewest_finds(percent),
    }


def headline(summary: Plain) -> str:
    counts = ReviewSummary(**summary).counts
    conflicts = counts[Standing.CONFLICT] + counts[Standing.FULL_TEXT_CONFLICT]
    parts = {
        f"{counts[Standing.INCLUDED]:,} included": 1,
        f"{counts[Standing.TO_SCREEN]:,} to screen": counts[Standing.TO_SCREEN],
        f"{counted(counts[Standing.TO_ASSESS], 'full text')} to assess": counts[Standing.TO_ASSESS],
        counted(conflicts, "conflict"): conflicts,
    }
    return ", ".join(part for part, count in parts.items() if count)


def charts(study: Study, results: Results, *, public: bool) -> Mapping[str, Chart]:
    from filtering.results import prisma_figure  # Matplotlib takes half a second to load.

    if len(results.columns["standing"]) < study.filtering.items:  # An import has just ended.
        return {}
    return {"prisma": prisma_figure.chart(Prisma(study, results, latest_update(study)))}


def latest_update(study: Study) -> int | None:
    return max(searches_of(study).values_list("update", flat=True), default=0) or None


def report(study: Study, results: Results, *, public: bool) -> Plain:
    summary = ReviewSummary(**results.summary)
    included = np.flatnonzero(results.columns["standing"] == CODES[Standing.INCLUDED]) + 1
    listed = items_of(study).filter(number__in=included[: pages.REPORTED_ITEMS].tolist())
    judgements = Judgement.objects.filter(answer__study=study)
    kappas: dict[str, Any] = {
        stage.name.lower(): sorted(
            each.kappa
            for each in summary.agreements
            if each.stage is stage and each.kappa is not None
        )
        for stage in Stage
    }
    return {
        **_stop_facts(study, summary),
        **design_facts(study, None),
        "voters": {
            stage.name.lower(): {"one": int((votes == 1).sum()), "several": int((votes > 1).sum())}
            for stage, votes in zip(Stage, results.columns["votes"].T, strict=True)
        },
        "included": listed.defer("columns", "ris"),
        "included_count": len(included),
        "searches": searches_of(study),
        "kappas": kappas,
        "pilot": len(results.columns["pilot"]),
        "screeners": judgements.filter(settles=False)
        .values("answer__participant")
        .distinct()
        .count(),
        "settled": judgements.filter(settles=True).values("item", "stage").distinct().count(),
    }


def design_facts(study: Study, words: Words | None) -> Plain:
    return {
        "setup": study.filtering,
        "confidence": CONFIDENCE,
        "items": items_of(study).count(),
        "criteria": criteria_of(study),
    }
