"""The figures of a mining study."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path
from matplotlib.ticker import FuncFormatter

from crowdsite import figures, lettering
from crowdsite.analysis import Results
from crowdsite.engine.seeds import generator
from crowdsite.phrasing import counted, percent
from crowdsite.studies.kinds.results import Chart, history, thinned
from crowdsite.studies.models import Study
from mining.analysis.values import Summary
from mining.analysis.vocabulary import Vocabulary
from mining.engine.findings import State
from mining.engine.forecast import CALIBRATED, MIN_ANSWERS
from mining.models import Setup
from mining.results.rule_lists import RuleList

STYLES: dict[State, dict[str, Any]] = {
    State.NOT_SIGNIFICANT: {"color": "#8792a0", "marker": "x", "s": 12, "linewidths": 0.8},
    State.UNLIKELY: {"color": "#a9b2bd", "marker": ".", "s": 12, "linewidths": 0},
    State.UNDECIDED: {"color": figures.COLOURS[4], "marker": "^", "s": 20, "linewidths": 0},
    State.PROMISING: {"edgecolors": figures.COLOURS[0], "facecolors": "none", "s": 22},
    State.SIGNIFICANT: {"color": figures.COLOURS[0], "marker": "o", "s": 28, "linewidths": 0},
}
MAX_POINTS = 600
"""Of each state. More would hide each other, and make the file heavy."""
MAX_ARROWS = 30
ROW_INCHES = 0.36
LABEL_WIDTH, NETWORK_LINES = 22, 48
"""In letters, and the lines of all labels together that fit a page."""
LISTED = 30
TICKS = (0.1, 0.01, 1, 0.5, 0.3, 0.05, 0.03, 0.2, 0.002, 0.75, 0.02, 0.005, 0.001)
"""Of support, the most wanted first."""
TICK_GAP = 0.16
"""The share of the axis that a tick's label needs."""


def of_study(study: Study, results: Results, *, public: bool) -> dict[str, Chart]:
    rules = RuleList(study, results.columns, public=public)
    charts = {"rules": _scatter(rules), "network": _network(rules)}
    return charts if public else {**charts, "progress": _progress(study, results)}


def _scatter(rules: RuleList) -> Chart:
    setup, columns = rules.study.mining, rules.columns
    rows = {state: np.flatnonzero(rules.in_state(state))[:MAX_POINTS] for state in STYLES}

    def draw() -> Figure:
        figure, axes = figures.blank(figures.PAGE_WIDTH, 3.0)
        drawn = {}
        for state, style in STYLES.items():
            at = (columns[name][rows[state]] for name in ("support", "confidence"))
            drawn[state.value] = axes.scatter(*at, **style)
        _thresholds(axes, setup)
        figures.legend_above(figure, dict(reversed(drawn.items())))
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
    ticks = [0.0]
    for tick in TICKS:
        gap = min(abs(tick**0.5 - other**0.5) for other in ticks)
        if tick <= right and gap >= TICK_GAP * right**0.5:
            ticks.append(tick)
    axes.set_xticks(sorted(ticks))
    axes.set(xlim=(-right / 2000, right), ylim=(-0.04, 1.04))
    share = lettering.label(f"Support: share of {setup.unit}", 34, 2)
    axes.set(xlabel=f"{share}\n(square-root scale)", ylabel="Confidence")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: percent(value)))


def _network(rules: RuleList) -> Chart:
    is_pair = (rules.columns["terms"][:, :, 1] == 0).all(axis=1)
    rows = np.flatnonzero(rules.in_state(State.SIGNIFICANT) & is_pair)
    rows = rows[np.argsort(-rules.columns["confidence"][rows], kind="stable")][:MAX_ARROWS]
    texts, pairs = rules.vocabulary.texts, rules.columns["terms"][rows, :, 0].tolist()
    arrows = [
        (texts[start], texts[end], confidence)
        for (start, end), confidence in zip(pairs, rules.columns["confidence"][rows], strict=True)
    ]

    def draw() -> Figure:
        # One to a row. Round a circle, their labels would run into each other.
        terms = list(dict.fromkeys(term for arrow in arrows for term in arrow[:2]))
        labels = _labels(rules.vocabulary, terms)
        sizes = np.array([max(label.count("\n") + 1, 2) / 2 for label in labels])
        height = max(float(sizes.sum()), 3)
        figure, axes = figures.blank(figures.PAGE_WIDTH, ROW_INCHES * height)
        figure.set_layout_engine("none")
        axes.set_position((0, 0, 1, 1))
        middles = (height - sizes.sum() - 1) / 2 + sizes.cumsum() - sizes / 2
        at = dict(zip(terms, middles.tolist(), strict=True))
        for label, y in zip(labels, at.values(), strict=True):
            axes.plot(0, y, "o", color=figures.INK, markersize=6)
            axes.text(-0.06, y, label, ha="right", va="center")
        longest = max((abs(at[start] - at[end]) for start, end, _ in arrows), default=1)
        for start, end, confidence in arrows:
            reach = 0.2 + 0.9 * abs(at[start] - at[end]) / longest
            # Arrows both ways between two terms must not cover each other.
            reach *= 1 if at[start] < at[end] else 0.8
            bend = [(0.04, at[start] + 0.13), (reach, at[start] + 0.13)]
            bend += [(reach, at[end] - 0.13), (0.04, at[end] - 0.13)]
            axes.add_patch(
                FancyArrowPatch(
                    path=Path(bend, [Path.MOVETO, *[Path.CURVE4] * 3]),
                    arrowstyle="-|>",
                    mutation_scale=10,
                    color=figures.COLOURS[0],
                    alpha=0.7,
                    linewidth=0.4 + 2 * confidence,
                )
            )
        if not arrows:
            axes.text(-0.15, 1, "No significant rule links two terms yet.", ha="center")
        axes.set(xlim=(-1.2, 0.9), ylim=(height - 0.5, -0.5))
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


def _labels(vocabulary: Vocabulary, terms: Sequence[str]) -> list[str]:
    """Whole while there is room. One that has to be cut begins with its code."""
    codes, most = vocabulary.labels("code"), max(NETWORK_LINES // max(len(terms), 1), 2)

    def label(term: str) -> str:
        is_cut = lettering.label(term, LABEL_WIDTH, most + 1).count("\n") == most
        code = codes[vocabulary.ids[term]] if is_cut else ""
        return lettering.label(f"{code}: {term}" if code else term, LABEL_WIDTH, most)

    return list(map(label, terms))


def _progress(study: Study, results: Results) -> Chart:
    past = history(study, results, Summary)
    # Earlier, and under the paper's strategies, the expectation is too far from the truth to show.
    errors = {
        n: round(then.expected_errors)
        for n, then in past
        if study.mining.strategy in CALIBRATED and then.counted >= MIN_ANSWERS
    }
    curves = {
        "Significant rules": [(n, then.significant) for n, then in past],
        "Expected errors": list(errors.items()),
    }
    return Chart(
        "Progress",
        "The results as they stood after each number of answers. Expected errors are the rules "
        "that would be misjudged if each were called by its more likely side. The true number is "
        f"usually between half and twice that. They are shown from {MIN_ANSWERS} answers on, "
        "under the default strategy.",
        ("Answers", *curves),
        [(n, then.significant, errors.get(n, "–")) for n, then in thinned(past)],
        lambda: figures.page_lines(curves, "Answers", "Rules"),
    )


def of_rule(setup: Setup, rule: dict[str, Any], points: Sequence[tuple[float, float]]) -> Chart:
    """`points` are the support and confidence of each person who ever meets the condition."""

    def draw() -> Figure:
        figure, axes = figures.blank(figures.PAGE_WIDTH, 3.0)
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
                fmt="D",
                markeredgecolor="white",
                markersize=8,
                capsize=4,
                label="mean, with 90% intervals",
            )
        _thresholds(axes, setup)
        handles, names = axes.get_legend_handles_labels()
        figures.legend_above(figure, dict(zip(names, handles, strict=True)))
        return figure

    if points:
        title = "Answers, and the uncertainty of their mean"
        marks = "Dots are the people who ever meet the condition, moved slightly so that all show."
    else:
        title = "The estimate, and its uncertainty"
        marks = "Nobody who meets the condition has answered a closed question about this rule."
    if rule["confidence"] is not None:
        marks += " The diamond is the estimated mean, and its bars are 90% intervals."
    return Chart(
        title,
        f"{marks} The dashed lines are the thresholds.",
        ("Mean", "Estimate", "90% interval from", "to"),
        [
            (name, *(percent(rule[name + end]) for end in ("", "_low", "_high")))
            for name in ("support", "confidence")
            if rule[name] is not None
        ],
        draw,
    )
