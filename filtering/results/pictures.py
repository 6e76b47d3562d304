"""The figures of a filtering study."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from crowdsite import figures, lettering
from crowdsite.analysis import Results
from crowdsite.phrasing import percent
from crowdsite.studies.kinds.results import Chart, history, thinned
from crowdsite.studies.models import Study
from filtering.analysis.fold import CODES, FIXED_VOTES
from filtering.analysis.values import Summary, TextFigures
from filtering.engine.findings import State
from filtering.models import criteria_of

CURVE_POINTS = 200


def of_study(study: Study, results: Results, *, public: bool) -> dict[str, Chart]:
    summary, names = Summary(**results.summary), [each.text for each in criteria_of(study)]
    charts = {"flow": _flow(names, summary), "votes": _votes(summary)}
    if summary.text:
        charts = {"finds": _finds(results, summary, summary.text), **charts}
    if public:
        return charts
    past = history(study, results, Summary)
    past = [(n, then) for n, then in past if len(then.criteria) == len(names)]
    return {**charts, "tickets": _tickets(names, past), "progress": _progress(past)}


def _finds(results: Results, summary: Summary, text: TextFigures) -> Chart:
    is_kept = results.columns["state"] == CODES[State.KEPT]
    found_at = np.sort(results.columns["first_vote"][is_kept])
    votes = np.unique(np.linspace(0, summary.votes, CURVE_POINTS).round().astype(int))
    curve = list(
        zip(votes.tolist(), np.searchsorted(found_at, votes, "right").tolist(), strict=True)
    )
    # Until the words count, the model's estimate is little more than its starting guess.
    left = round(text.left) if any(text.earned) else None

    def draw() -> Figure:
        figure, axes = figures.blank(figures.PAGE_WIDTH, 2.7)
        drawn = {"Kept": axes.plot(*zip(*curve, strict=True), color=figures.COLOURS[2])[0]}
        if left is not None:
            line = axes.axhline(
                summary.kept + left, color=figures.MUTED, linestyle="--", linewidth=1
            )
            drawn[f"With an estimated {left:,} left"] = line
        top = 1.08 * max(1, summary.kept + (left or 0))
        axes.set(xlabel="Votes", ylabel="Items", xlim=(0, max(1, summary.votes)), ylim=(0, top))
        figures.count_along(axes.xaxis)
        figures.count_along(axes.yaxis, steps=5)
        figures.legend_above(figure, drawn)
        return figure

    caption = "The items that are kept now, each counted from its first vote."
    rows: list[Sequence[object]] = [*thinned(curve)]
    if left is not None:
        caption += (
            f" The model estimates that about {left:,} more would pass, among those pending or "
            "unread. The stop does not rest on that estimate."
        )
        rows.append(("Estimated left", left))
    return Chart("Finds against votes", caption, ("Votes", "Kept"), rows, draw)


def _flow(names: Sequence[str], summary: Summary) -> Chart:
    failed = [(name, c.rejected) for name, c in zip(names, summary.criteria, strict=False)]
    exits = [(f"Failed “{name}”", count) for name, count in failed]
    others = {
        "Rejected by a researcher": summary.rejected_by_hand,
        "Set aside, unread": summary.unread,
        "To review": summary.review,
        "Pending": summary.pending,
    }
    exits += [(label, count) for label, count in others.items() if count]

    def draw() -> Figure:
        # A criterion has lines of its own, since it may run from right to left.
        texts = [f"Failed (n = {n:,}):\n{lettering.label(name, 32, 3)}" for name, n in failed]
        texts += [f"{label} (n = {n:,})" for label, n in exits[len(failed) :]]
        # In lines of text, from the top.
        heights = [text.count("\n") + 2.6 for text in texts]
        bottom = sum(heights) + 3.6
        figure, axes = figures.blank(figures.PAGE_WIDTH, 0.17 * (bottom + 2.6))
        figure.set_layout_engine("none")
        axes.set_position((0, 0, 1, 1))

        def box(x: float, y: float, text: str, fill: str) -> None:
            style = {"boxstyle": "round,pad=0.5", "facecolor": fill, "edgecolor": figures.GRID}
            axes.text(x, y, text, va="center", bbox=style)

        arrow = {"arrowstyle": "-|>", "color": figures.MUTED, "shrinkA": 0}
        axes.annotate("", (0.06, bottom - 0.9), (0.06, 0), arrowprops=arrow)
        box(0.04, 0, f"Imported (n = {summary.imported:,})", "#eef2f6")
        for text, height, end in zip(texts, heights, accumulate(heights), strict=True):
            y = 1.5 + end - height / 2
            axes.annotate("", (0.135, y), (0.06, y), arrowprops=arrow)
            box(0.15, y, text, "#fbf1ea")
        box(0.04, bottom, f"Kept (n = {summary.kept:,})", "#e0f2ea")
        axes.set(xlim=(0, 1), ylim=(bottom + 1.3, -1.3))
        axes.set_axis_off()
        return figure

    return Chart(
        "From imported to kept",
        "Each rejected item is counted once, under the first criterion that it was found to fail.",
        ("Step", "Items"),
        [("Imported", summary.imported), *exits, ("Kept", summary.kept)],
        draw,
    )


def _votes(summary: Summary) -> Chart:
    bars = {
        "This study": summary.votes_on_decided,
        f"{FIXED_VOTES} on every pair": summary.fixed_on_decided,
    }

    def draw() -> Figure:
        figure, axes = figures.blank(figures.PAGE_WIDTH, 1.6)
        labels = [lettering.label(name, 10, 2) for name in bars]
        drawn = axes.barh(labels, list(bars.values()), color=[figures.COLOURS[0], "#a9b2bd"])
        axes.bar_label(drawn, fmt="{:,.0f}", padding=4)
        axes.set(xlabel="Votes", xlim=(0, 1.45 * max(1, *bars.values())))
        figures.count_along(axes.xaxis)
        axes.invert_yaxis()
        axes.grid(visible=False, axis="y")
        return figure

    return Chart(
        "Votes used",
        "The votes on the items that the crowd has decided, beside what those items would have "
        f"taken with {FIXED_VOTES} votes on every criterion.",
        ("Design", "Votes"),
        list(bars.items()),
        draw,
    )


def _tickets(names: Sequence[str], past: Sequence[tuple[int, Summary]]) -> Chart:
    def draw() -> Figure:
        curves = {
            f"{i + 1}. {lettering.label(name, 32, 2)}": [
                (n, then.criteria[i].tickets) for n, then in past
            ]
            for i, name in enumerate(names)
        }
        figure = figures.page_lines(curves, "Answers", "Share of tickets")
        figure.axes[0].yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        figure.axes[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        return figure

    return Chart(
        "Tickets over time",
        "A criterion with more tickets is asked earlier, since it rejects items more cheaply.",
        ("Answers", *names),
        [(n, *(percent(c.tickets) for c in then.criteria)) for n, then in thinned(past)],
        draw,
    )


def _progress(past: Sequence[tuple[int, Summary]]) -> Chart:
    # In the order that gives each the colour that it has on the dashboard, or one near it.
    states = {state: state.capitalize() for state in ("pending", "rejected", "kept", "review")}
    if any(then.unread for _, then in past):
        states["unread"] = "Set aside, unread"
    curves = {
        name: [(n, getattr(then, state)) for n, then in past] for state, name in states.items()
    }

    return Chart(
        "Progress",
        "The items in each state, as they stood after each number of answers.",
        ("Answers", *curves),
        [(n, *(getattr(then, state) for state in states)) for n, then in thinned(past)],
        lambda: figures.page_lines(curves, "Answers", "Items"),
    )
