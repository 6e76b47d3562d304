"""The look that every figure shares, on dashboards, in `simulate` and in benchmarks."""

import io
import threading
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from rich.cells import cell_len

from crowdsite import lettering

INK = "#1d2733"
MUTED = "#5b6775"
GRID = "#e3e7ec"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("solid", "dashed", "dotted", "dashdot")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
PAGE_WIDTH = 3.8
"""Inches, of a figure on the site's pages. Its letters are then 11 pixels high on a small phone."""
PNG_DPI = 300
"""What journals ask for."""

Curves = Mapping[str, Sequence[tuple[float, float]]]

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # A dollar sign in a label is a dollar sign.
        "svg.hashsalt": "crowdsite",  # The same figure gives the same bytes.
        "svg.fonttype": "none",  # The reader's browser sets the text, and has fonts for its script.
        "pdf.fonttype": 42,  # Journals ask for TrueType, whose text can be edited.
        "font.sans-serif": ["DejaVu Sans", "Verdana"],  # Nearly alike in width.
        "font.size": 10,
        "text.color": INK,
        "axes.labelcolor": INK,
        "axes.edgecolor": MUTED,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.titlelocation": "left",
        "axes.titlesize": 11,
        "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
        "grid.color": GRID,
        "xtick.color": MUTED,
        "ytick.color": MUTED,
        "legend.frameon": False,
        "legend.handlelength": 2.4,  # Enough to tell the dashes apart.
        "legend.columnspacing": 1.2,
    }
)

_drawing = threading.Lock()  # Matplotlib's font cache is not safe across threads.


def blank(width: float = 6.4, height: float = 4.0) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.add_subplot()


def mark_style(number: int) -> dict[str, Any]:
    """That of the series with this number. Its shape tells it from the others without colour."""
    again, place = divmod(number, len(MARKERS))
    fill = "white" if again % 2 else COLOURS[place]
    return {"color": COLOURS[place], "marker": MARKERS[place], "markerfacecolor": fill}


def line_style(number: int, points: int) -> dict[str, Any]:
    """A line has marks too where the dashes have run out, or where it is a single point."""
    style = mark_style(number) | {"linestyle": DASHES[number % len(DASHES)], "markersize": 5}
    if points == 1:
        return style
    return style | ({"marker": ""} if number < len(DASHES) else {"markevery": 0.2})


def lines(curves: Curves, x_label: str, y_label: str, title: str = "") -> Figure:
    figure, axes = blank()
    drawn = _plot(axes, curves, x_label, y_label)
    axes.set_title(title, wrap=True)
    if len(drawn) > 1:
        axes.legend(drawn.values(), drawn)
    return figure


def page_lines(curves: Curves, x_label: str, y_label: str) -> Figure:
    """Counts against counts, for the site's pages. A legend there has no room among the lines."""
    figure, axes = blank(PAGE_WIDTH, 2.7)
    drawn = _plot(axes, curves, x_label, y_label)
    count_along(axes.xaxis)
    count_along(axes.yaxis, steps=5)
    legend_above(figure, drawn)
    return figure


def legend_above(figure: Figure, drawn: Mapping[str, Artist]) -> None:
    """The figure grows by the legend's height."""
    if drawn:
        columns = 2 if max(map(cell_len, drawn)) <= 16 else 1
        figure.legend(drawn.values(), drawn, loc="outside upper left", ncols=columns, borderpad=0)
        lines = sum(name.count("\n") + 1.3 for name in drawn) / columns
        figure.set_figheight(figure.get_figheight() + 0.17 * lines)


def count_along(axis: Axis, steps: int = 4, *, whole: bool = True) -> None:
    """Few and short labels, which never run together."""
    axis.set_major_locator(MaxNLocator(steps, steps=[1, 2, 5, 10], integer=whole))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _short(value)))


def _short(number: float) -> str:
    if abs(number) >= 10**6:
        return f"{number / 10**6:,g}M"
    return f"{number / 1000:g}k" if abs(number) >= 10**4 else f"{number:,g}"


def _plot(axes: Axes, curves: Curves, x_label: str, y_label: str) -> dict[str, Artist]:
    drawn: dict[str, Artist] = {
        name: axes.plot(*zip(*points, strict=True), **line_style(number, len(points)))[0]
        for number, (name, points) in enumerate(curves.items())
        if points
    }
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    return drawn


def render(figure: Figure, file_format: str) -> bytes:
    """The figure as a PNG, SVG or PDF file."""
    buffer = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(file_format)
    with _drawing, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        lettering.add_fonts(figure)
        figure.savefig(buffer, format=file_format, dpi=PNG_DPI, metadata=undated)
    return buffer.getvalue()
