"""The figures of a filtering study."""

import textwrap
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from crowdsite import figures
from crowdsite.analysis import Plain
from crowdsite.phrasing import percent
from crowdsite.studies.charts import Chart, history, thinned
from crowdsite.studies.models import Study
from filtering.analysis import FIXED_VOTES
from filtering.models import criteria_of


def of_study(study: Study, summary: Plain, *, public: bool) -> dict[str, Chart]:
    names = [criterion.text for criterion in criteria_of(study)]
    charts = {"flow": _flow(names, summary), "votes": _votes(summary)}
    if public:
        return charts
    past = [(n, then) for n, then in history(study, summary) if len(then["criteria"]) == len(names)]
    return {**charts, "tickets": _tickets(names, past), "progress": _progress(past)}


def _short(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def _flow(names: Sequence[str], summary: Plain) -> Chart:
    exits = [
        (f"Failed “{name}”", c["rejected"])
        for name, c in zip(names, summary["criteria"], strict=False)
    ]
    others = {
        "Rejected by a researcher": "rejected_by_hand",
        "To review": "review",
        "Pending": "pending",
    }
    exits += [(label, summary[key]) for label, key in others.items() if summary[key]]

    def draw() -> Figure:
        figure, axes = figures.blank(6.4, 1.4 + 0.72 * len(exits))
        bottom = -len(exits) - 1

        def box(x: float, y: float, text: str, fill: str, align: str) -> None:
            style = {"boxstyle": "round,pad=0.55", "facecolor": fill, "edgecolor": figures.GRID}
            axes.text(x, y, text, ha=align, va="center", bbox=style)

        arrow = {"arrowstyle": "-|>", "color": figures.MUTED, "shrinkA": 0}
        axes.annotate("", (0.14, bottom + 0.45), (0.14, 0), arrowprops=arrow)
        box(0.14, 0, f"Imported\n(n = {summary['imported']:,})", "#eef2f6", "center")
        for step, (label, count) in enumerate(exits, 1):
            axes.annotate("", (0.3, -step), (0.14, -step), arrowprops=arrow)
            box(
                0.32,
                -step,
                textwrap.fill(f"{_short(label, 84)} (n\xa0=\xa0{count:,})", 52),
                "#fbf1ea",
                "left",
            )
        box(0.14, bottom, f"Kept\n(n = {summary['kept']:,})", "#e0f2ea", "center")
        axes.set(xlim=(0, 1), ylim=(bottom - 0.5, 0.5))
        axes.set_axis_off()
        return figure

    return Chart(
        "From imported to kept",
        "Each rejected item is counted once, under the first criterion that it was found to fail.",
        ("Step", "Items"),
        [("Imported", summary["imported"]), *exits, ("Kept", summary["kept"])],
        draw,
    )


def _votes(summary: Plain) -> Chart:
    bars = {
        "This study": summary["votes_on_decided"],
        f"{FIXED_VOTES} on every pair": summary["fixed_on_decided"],
    }

    def draw() -> Figure:
        figure, axes = figures.blank(6.4, 2.0)
        drawn = axes.barh(list(bars), list(bars.values()), color=[figures.COLOURS[0], "#a9b2bd"])
        axes.bar_label(drawn, fmt="{:,.0f}", padding=4)
        axes.set(xlabel="Votes", xlim=(0, 1.15 * max(1, *bars.values())))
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


def _tickets(names: Sequence[str], past: Sequence[tuple[int, Plain]]) -> Chart:
    def draw() -> Figure:
        curves = {
            f"{i + 1}. {_short(name, 48)}": [
                (n, then["criteria"][i]["tickets"]) for n, then in past
            ]
            for i, name in enumerate(names)
        }
        figure = figures.lines(curves, "Answers", "Share of tickets")
        figure.axes[0].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        return figure

    return Chart(
        "Tickets over time",
        "A criterion with more tickets is asked earlier, since it rejects items more cheaply.",
        ("Answers", *names),
        [(n, *(percent(c["tickets"]) for c in then["criteria"])) for n, then in thinned(past)],
        draw,
    )


def _progress(past: Sequence[tuple[int, Plain]]) -> Chart:
    # In the order that gives each the colour that it has on the dashboard, or one near it.
    states = ("pending", "rejected", "kept", "review")
    curves = {state.capitalize(): [(n, then[state]) for n, then in past] for state in states}

    def draw() -> Figure:
        figure = figures.lines(curves, "Answers", "Items")
        figure.axes[0].yaxis.set_major_locator(MaxNLocator(integer=True))
        return figure

    return Chart(
        "Progress",
        "The items in each state, as they stood after each number of answers.",
        ("Answers", *curves),
        [(n, *(then[state] for state in states)) for n, then in thinned(past)],
        draw,
    )
