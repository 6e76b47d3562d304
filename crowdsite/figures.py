"""The look that every figure shares, on dashboards, in `simulate` and in benchmarks."""

import io
import threading
import warnings
from collections.abc import Mapping, Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK = "#1d2733"
MUTED = "#5b6775"
GRID = "#e3e7ec"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # A dollar sign in a label is a dollar sign.
        "svg.hashsalt": "crowdsite",  # The same figure gives the same bytes.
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
    }
)

_drawing = threading.Lock()  # Matplotlib's font cache is not safe across threads.


def blank(width: float = 6.4, height: float = 4.0) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.add_subplot()


def lines(
    curves: Mapping[str, Sequence[tuple[float, float]]],
    x_label: str,
    y_label: str,
    title: str = "",
) -> Figure:
    figure, axes = blank()
    drawn = [
        axes.plot(*zip(*points, strict=True), marker="o" if len(points) == 1 else "")[0]
        for points in curves.values()
        if points
    ]
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.set_title(title, wrap=True)
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    if len(drawn) > 1:
        axes.legend(drawn, [name for name, points in curves.items() if points])
    return figure


def render(figure: Figure, file_format: str) -> bytes:
    """The figure as a PNG, SVG or PDF file."""
    buffer = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(file_format)
    with _drawing, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format=file_format, dpi=160, metadata=undated)
    return buffer.getvalue()
