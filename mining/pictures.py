"""The figures of a mining study."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from crowdsite import figures
from crowdsite.analysis import Results
from crowdsite.engine.seeds import generator
from crowdsite.phrasing import counted, percent
from crowdsite.studies.charts import Chart, history, thinned
from crowdsite.studies.models import Study
from mining import table
from mining.engine.findings import State
from mining.engine.forecast import CALIBRATED, MIN_ANSWERS
from mining.models import Setup
from mining.rule_lists import Rules

STYLES: dict[State, dict[str, Any]] = {
    State.NOT_SIGNIFICANT: {"color": "#a9b2bd", "marker": "x", "s": 12, "linewidths": 0.8},
    State.UNDECIDED: {"color": figures.COLOURS[4], "marker": "^", "s": 20, "linewidths": 0},
    State.SIGNIFICANT: {"color": figures.COLOURS[0], "marker": "o", "s": 28, "linewidths": 0},
}
MAX_POINTS = 600
"""Of each state. More would hide each other, and make the file heavy."""
MAX_ARROWS = 30
LISTED = 30


def of_study(study: Study, results: Results, *, public: bool) -> dict[str, Chart]:
    rules = Rules(study, results.columns, public=public)
    charts = {"rules": _scatter(rules), "network": _network(rules)}
    return charts if public else {**charts, "progress": _progress(study, results)}


def _scatter(rules: Rules) -> Chart:
    setup, columns = rules.study.mining, rules.columns
    rows = {state: np.flatnonzero(rules.in_state(state))[:MAX_POINTS] for state in STYLES}

    def draw() -> Figure:
        figure, axes = figures.blank()
        for state, style in STYLES.items():
            at = (columns[name][rows[state]] for name in ("support", "confidence"))
            axes.scatter(*at, label=state.value, **style)
        _thresholds(axes, setup)
        figure.legend(loc="outside upper left", ncols=3, reverse=True)
        return figure

    listed = map(rules.one, np.flatnonzero(rules.showable)[:LISTED])
    return Chart(
        "Support against confidence",
        f"Each mark is a rule, up to {MAX_POINTS} of each state. The dashed lines are the "
        f"thresholds, {percent(setup.support)} and {percent(setup.confidence)}: significant rules "
        "lie above and to the right of them.",
        ("Rule", "State", "Support", "Confidence"),
        [
            (r["sentence"], r["state"], percent(r["support"]), percent(r["confidence"] or 0))
            for r in listed
        ],
        draw,
    )


def _thresholds(axes: Axes, setup: Setup) -> None:
    axes.axvline(setup.support, color=figures.MUTED, linestyle="--", linewidth=1)
    axes.axhline(setup.confidence, color=figures.MUTED, linestyle="--", linewidth=1)
    # Supports crowd near zero, and a logarithm could not show zero itself.
    axes.set_xscale(
        "function", functions=(lambda x: np.sign(x) * np.abs(x) ** 0.5, lambda x: np.sign(x) * x**2)
    )
    right = max(axes.get_xlim()[1], 2 * setup.support)
    axes.set_xticks(
        [t for t in (0, 0.002, 0.01, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1) if t <= right]
    )
    axes.set(xlim=(-right / 2000, right), ylim=(-0.04, 1.04))
    axes.set(xlabel=f"Support: share of {setup.unit} (square-root scale)", ylabel="Confidence")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: percent(value)))


def _network(rules: Rules) -> Chart:
    is_pair = (rules.columns["terms"][:, :, 1] == 0).all(axis=1)
    rows = np.flatnonzero(rules.in_state(State.SIGNIFICANT) & is_pair)
    rows = rows[np.argsort(-rules.columns["confidence"][rows], kind="stable")][:MAX_ARROWS]
    texts = rules.vocabulary.texts
    arrows: list[tuple[Any, ...]] = [
        (
            *(texts[side[0]] for side in table.sides(rules.columns, row)),
            rules.columns["confidence"][row],
        )
        for row in rows.tolist()
    ]

    def draw() -> Figure:
        terms = list(dict.fromkeys(term for arrow in arrows for term in arrow[:2]))
        figure, axes = figures.blank(6.4, 4.0 + 0.08 * len(terms))
        angles = np.linspace(0, 2 * np.pi, len(terms), endpoint=False) + 0.3
        at = {
            term: (np.cos(angle), np.sin(angle)) for term, angle in zip(terms, angles, strict=True)
        }
        for term, (x, y) in at.items():
            axes.plot(x, y, "o", color=figures.INK, markersize=7)
            label = textwrap.fill(textwrap.shorten(term, 44, placeholder="…"), 18)
            axes.text(
                1.09 * x, 1.11 * y, label, ha="left" if x > 0 else "right", va="center", size=9
            )
        for start, end, confidence in arrows:
            style = {
                "arrowstyle": "-|>",
                "connectionstyle": "arc3,rad=0.15",
                "shrinkA": 6,
                "shrinkB": 6,
            }
            line = {"color": figures.COLOURS[0], "alpha": 0.75, "linewidth": 0.4 + 3 * confidence}
            axes.annotate("", at[end], at[start], arrowprops={**style, **line})
        if not arrows:
            axes.text(0, 0, "No significant rule links two terms yet.", ha="center")
        axes.set(xlim=(-1.9, 1.9), ylim=(-1.3, 1.3))
        axes.set_axis_off()
        return figure

    return Chart(
        "Network of terms",
        f"The {counted(len(arrows), 'significant rule')} between two terms with the highest "
        "confidence. An arrow runs from condition to outcome, and is thicker for more confidence.",
        ("Condition", "Outcome", "Confidence"),
        [(start, end, percent(confidence)) for start, end, confidence in arrows],
        draw,
    )


def _progress(study: Study, results: Results) -> Chart:
    past = history(study, results.summary)
    # Earlier, and under the paper's strategies, the expectation is too far from the truth to show.
    errors = {
        n: round(then["expected_errors"])
        for n, then in past
        if study.mining.strategy in CALIBRATED and then["counted"] >= MIN_ANSWERS
    }
    curves = {
        "Significant rules": [(n, then["significant"]) for n, then in past],
        "Expected errors": list(errors.items()),
    }
    return Chart(
        "Progress",
        "The results as they stood after each number of answers. Expected errors are the rules "
        "that would be misjudged if each were called by its more likely side. The true number is "
        f"usually between half and twice that. They are shown from {MIN_ANSWERS} answers on, "
        "under the default strategy.",
        ("Answers", *curves),
        [(n, then["significant"], errors.get(n, "–")) for n, then in thinned(past)],
        lambda: figures.lines(curves, "Answers", "Rules"),
    )


def of_rule(setup: Setup, rule: dict[str, Any], points: Sequence[tuple[float, float]]) -> Chart:
    """`points` are the support and confidence of each person who ever meets the condition."""

    def draw() -> Figure:
        figure, axes = figures.blank()
        if points:
            # Options are few, so many people would share one mark.
            x, y = np.array(points).T
            shake = generator(0, "marks").uniform(-1, 1, (2, len(points)))
            x, y = x * (1 + 0.06 * shake[0]), y + 0.015 * shake[1]
            axes.scatter(
                x, y, s=22, color=figures.MUTED, alpha=0.5, linewidths=0, label="one person"
            )
        if rule["confidence"] is not None:
            x_error, y_error = (
                [[rule[name] - rule[f"{name}_low"]], [rule[f"{name}_high"] - rule[name]]]
                for name in ("support", "confidence")
            )
            axes.errorbar(
                rule["support"],
                rule["confidence"],
                xerr=np.abs(x_error),
                yerr=np.abs(y_error),
                fmt="o",
                capsize=4,
                label="mean, with 90% intervals",
            )
        _thresholds(axes, setup)
        if axes.get_legend_handles_labels()[0]:
            figure.legend(loc="outside upper left", ncols=2)
        return figure

    return Chart(
        "Answers, and the uncertainty of their mean",
        "Dots are the people who ever meet the condition, moved slightly so that all show. "
        "The dashed lines are the thresholds.",
        ("Mean", "Estimate", "90% interval from", "to"),
        [
            (name, *(percent(rule[name + end]) for end in ("", "_low", "_high")))
            for name in ("support", "confidence")
            if rule[name] is not None
        ],
        draw,
    )
