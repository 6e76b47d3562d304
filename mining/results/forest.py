"""Forest plots: chosen rules' plain means with their intervals, overall, by group or by wave."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from crowdsite.phrasing import percent
from crowdsite.studies.kinds.results import Chart
from mining.analysis.waves import Repeated
from mining.engine import changes
from mining.engine.findings import Mean
from mining.engine.groups.differences import Figures
from mining.engine.rules import Rule
from mining.results.splits import OwnAnswers, Split

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MEASURES = ("confidence", "support")
EVERYONE = "Everyone"
MOST_MARKS = 80
"""More would not fit on two printed pages."""
MOST_SERIES = 14
"""So many marks can be told apart in grey."""
LINE_INCHES, LINE_LETTERS, MOST_LINES = 0.18, 42, 4
RIGHT_COLUMNS = 0.86, 0.99
"""Where the figures and the n end, as shares of the figure's width."""


class Forest(NamedTuple):
    by: str
    """As in "by wave". Empty for everyone together."""
    rules: Mapping[Rule, Mapping[str, Figures]]
    """Each rule's figures in each series: everyone, a group or a wave."""


class Mark(NamedTuple):
    series: str
    mean: Mean | None
    people: int


def overall(own: OwnAnswers, rules: Iterable[Rule]) -> Forest:
    return Forest("", {rule: {EVERYONE: changes.figures(own.about(rule))} for rule in rules})


def by_group(split: Split, rules: Iterable[Rule]) -> Forest:
    """Outsiders get the rules whose table they get."""
    rules, largest = list(rules), sorted(split.sizes, key=lambda each: -each[1])[:MOST_SERIES]
    shown = dict(largest)
    found = {
        row["found"].rule: {str(name): each for name, each in row["groups"] if name in shown}
        for row in split.rows(rules)
    }
    by = f"by “{split.grouping.label}”"
    by += f" (its {MOST_SERIES} largest groups)" if len(shown) < len(split.sizes) else ""
    kept = found if split.own.public else rules
    return Forest(by, {rule: found.get(rule, {}) for rule in kept})


def by_wave(own: OwnAnswers, repeated: Iterable[Repeated], rules: Iterable[Rule]) -> Forest:
    found = {rule: {"Wave 1": x[EVERYONE]} for rule, x in overall(own, rules).rules.items()}
    for each in repeated:
        if each.rule in found:
            found[each.rule][f"Wave {each.wave}"] = each.everyone.figures
    return Forest("by wave", found)


def chart(own: OwnAnswers, forest: Forest, measure: str) -> Chart:
    series = list(dict.fromkeys(name for each in forest.rules.values() for name in each))
    rules = list(forest.rules)[: MOST_MARKS // max(len(series), 2)]
    blocks = [
        ("".join(own.rules.parts(own.vocabulary.sides(rule))), _marks(forest.rules[rule], measure))
        for rule in rules
    ]
    threshold, is_simulated = getattr(own.study.mining, measure), own.study.simulated
    whose = "everyone who answered" if measure == "support" else "those who ever meet the condition"
    caption = (
        f"{'Simulated. ' * is_simulated}Plain means of each rule’s own closed answers, over "
        f"{whose} (n), with 95% intervals. The dashed line is the threshold, {percent(threshold)}."
    )
    if forest.by:
        caption += " Intervals that overlap can still differ: judge that by the difference’s own."
    if len(rules) < len(forest.rules):
        caption += f" These are the first {len(rules)} of {len(forest.rules)} rules."
    label = f"{measure.capitalize()}{' (simulated)' * is_simulated}"
    return Chart(
        f"Forest plot of {measure} {forest.by}".strip(),
        caption,
        ("Rule", "Who", "n", measure.capitalize(), "95% interval from", "to"),
        [
            (sentence, name, people, *(map(percent, mean) if mean else "–––"))
            for sentence, marks in blocks
            for name, mean, people in marks
        ],
        lambda: _draw(blocks, series if forest.by else [], label, threshold, measure == "support"),
    )


def _marks(figures: Mapping[str, Figures], measure: str) -> list[Mark]:
    return [
        Mark(name, getattr(each, measure), each.people if measure == "support" else each.meeting)
        for name, each in figures.items()
    ] or [Mark("", None, 0)]


def _draw(
    blocks: Sequence[tuple[str, Sequence[Mark]]],
    series: Sequence[str],
    label: str,
    threshold: float,
    is_small: bool,
) -> Figure:
    """From the top: a key, and each rule's sentence above its marks. y counts lines of text."""
    from matplotlib.ticker import MaxNLocator, PercentFormatter  # It takes half a second to load.
    from matplotlib.transforms import blended_transform_factory

    from crowdsite import figures, lettering

    figure, axes = figures.blank(figures.PAGE_WIDTH)
    figure.set_layout_engine("none")
    across = blended_transform_factory(figure.transFigure, axes.transData)
    styles = {name: figures.mark_style(number) for number, name in enumerate(series)}
    y = 0.0

    def write(x: float, text: str, side: str = "left", colour: str = figures.INK) -> None:
        axes.text(x, y, text, transform=across, ha=side, va="center", color=colour)

    def lines(text: str, letters: int, most: int) -> Iterator[str]:
        return iter(lettering.label(text, letters, most).split("\n"))

    for name, style in styles.items():
        axes.plot(0.035, y, transform=across, clip_on=False, **style)
        for line in lines(name, LINE_LETTERS - 4, 2):
            write(0.07, line)
            y += 1
    for x, heading in zip(RIGHT_COLUMNS, ("% [95% CI]", "n"), strict=True):
        write(x, heading, "right", figures.MUTED)
    means = [mark.mean for _, marks in blocks for mark in marks if mark.mean]
    right = min(1.1 * max([threshold, *(mean.high for mean in means)]), 1) if is_small else 1
    decimals = int(right < 0.1)
    y += 1
    for sentence, marks in blocks:
        y += 0.3
        for line in lines(sentence, LINE_LETTERS, MOST_LINES):
            write(0.015, line)
            y += 1
        band = (y - 0.5, y + len(marks) - 0.5)
        axes.axhspan(*band, color="#f1f3f6", linewidth=0, zorder=0)
        axes.plot((threshold, threshold), band, color=figures.MUTED, linestyle="--", linewidth=1)
        for name, mean, people in marks:
            numbers = "no answers"
            if mean:
                style = styles.get(name) or figures.mark_style(0)
                axes.plot((mean.low, mean.high), (y, y), color=figures.INK, linewidth=1)
                axes.plot(mean.value, y, markersize=6, clip_on=False, **style)
                numbers = "{} [{}, {}]".format(*(f"{100 * x:.{decimals}f}" for x in mean))
            for x, text in zip(RIGHT_COLUMNS, (numbers, f"{people:,}"), strict=True):
                write(x, text, "right")
            y += 1
    below, above = 0.5, LINE_INCHES * (y + 0.4)
    figure.set_figheight(above + below)
    axes.set_position((0.05, below / (above + below), 0.48, above / (above + below)))
    axes.set(xlim=(0, right), ylim=(y - 0.3, -0.7), xlabel=label, yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=None if right < 0.02 else 0))
    axes.spines["left"].set_visible(False)
    axes.grid(visible=False)
    return figure
