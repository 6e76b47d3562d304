"""Figures with their uncertainty, as Markdown and as plots."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean, stdev

from matplotlib.figure import Figure
from scipy.stats import t

from benchmarks.mining.runs import Run
from crowdsite import figures


def margin(values: Sequence[float]) -> float:
    """Half of the 95% interval of the mean."""
    return float(t.ppf(0.975, len(values) - 1) * stdev(values) / len(values) ** 0.5)


def mean(values: Iterable[float], form: str = ".3f") -> str:
    known = list(values)
    if len(known) < 2:
        return f"{known[0]:{form}}" if known else "–"
    return f"{fmean(known):{form}} ± {margin(known):{form.lstrip('+')}}"


def share(groups: Iterable[Sequence[bool]]) -> str:
    """The share over all runs together. Its interval takes each run as one cluster."""
    runs = list(groups)
    if not (size := fmean(map(len, runs))):
        return "–"
    overall = fmean(map(sum, runs)) / size
    return mean((overall + (sum(run) - overall * len(run)) / size for run in runs), ".1%")


def plot(panels: Mapping[str, Mapping[str, Sequence[Run]]], path: Path, caption: str) -> str:
    """F against questions, in up to three columns of panels. Returns the image's Markdown."""
    columns = len(panels) if len(panels) <= 3 else 2
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(9.6, 3.3 * rows), layout="constrained")
    for place, (title, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        for label, runs in curves.items():
            marks = list(runs[0].scores)
            values = [[run.f(mark) for run in runs] for mark in marks]
            (line,) = axes.plot(marks, list(map(fmean, values)), label=label)
            low, high = ([fmean(v) + side * margin(v) for v in values] for side in (-1, 1))
            axes.fill_between(marks, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
        axes.set(title=title, xlabel="Questions", ylabel="F", xlim=(0, None), ylim=(0, 1))
        axes.legend(loc="lower right", ncols=1 + len(curves) // 4)
    path.write_bytes(figures.render(figure, "svg"))
    return f"![{caption}](figures/{path.name})"
