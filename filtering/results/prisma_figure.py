"""The PRISMA 2020 flow diagram, in the layout of Page and others (2021)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Rectangle

from crowdsite import figures, lettering
from crowdsite.studies.kinds.results import Chart
from filtering.models import Search
from filtering.results.prisma import Flow, Prisma

WIDTH, GAP, LINE, PADDING, BAND = 2.55, 0.32, 0.16, 0.1, 0.3
"""In inches: of a box, between boxes, of a line of text, within a box, and of a heading."""
POINTS, LETTERS = 8, 38
"""The size of the text, and how much of it fits a line."""
GOLD, BLUE, GREY = "#ffc000", "#a9c9ee", "#dcdcdc"
STAGES = (("Identification", 0, 0), ("Screening", 1, 3), ("Included", 4, 5))
"""Each with its first and last row."""
INCLUDED_ROW = 4


class Line(NamedTuple):
    text: str
    n: int | None = None
    depth: int = 0

    def wrapped(self) -> list[str]:
        indent, tail = (
            "\u00a0" * 3 * self.depth,
            "" if self.n is None else f"(n = {self.n:,})",
        )
        room = LETTERS - len(indent)
        lines = lettering.label(self.text, room, 8).split("\n")
        if len(lines[-1]) + len(tail) < room:
            lines[-1], tail = f"{lines[-1]} {tail}".rstrip(), ""
        return [indent + line for line in (*lines, tail) if line]


Box = Sequence[Line]
Grid = dict[tuple[int, int], Box]
"""By column and row."""


def _boxes(flow: Flow) -> Iterator[tuple[Box, Box]]:
    """Each row's box in the main line, and the one that leaves it."""
    identified = [Line("Records identified from:")]
    for kind, label in ((Search.Kind.DATABASE, "Databases"), (Search.Kind.REGISTER, "Registers")):
        if not flow.by_kind[Search.Kind.OTHER]:
            identified.append(Line(label, sum(flow.by_kind[kind].values()), 1))
        identified += (Line(*source, 2) for source in flow.by_kind[kind].items())
    identified += (Line(*source, 1) for source in flow.by_kind[Search.Kind.OTHER].items())
    removed = [
        Line("Records removed before screening:"),
        Line("Duplicate records removed", flow.records.duplicates, 1),
        Line("Records marked as ineligible by automation tools", flow.unread, 1),
        Line("Records removed for other reasons", flow.records.removed, 1),
    ]
    yield identified, removed + _unless_none("Records awaiting a decision", flow.unscreened)
    yield [Line("Records screened", flow.screened)], [Line("Records excluded", flow.excluded)]
    missing = [Line("Reports not retrieved", flow.not_retrieved)]
    missing += _unless_none("Reports awaiting a decision", flow.unassessed)
    yield [Line("Reports sought for retrieval", flow.sought)], missing
    excluded = [Line("Reports excluded", sum(flow.reasons.values()))]
    excluded += (Line(*reason, 1) for reason in flow.reasons.items())
    yield [Line("Reports assessed for eligibility", flow.assessed)], excluded


def _unless_none(text: str, count: int) -> list[Line]:
    return [Line(text, count)] if count else []


def grid_of(prisma: Prisma) -> tuple[Grid, dict[int, str]]:
    """The boxes, and the heading over each main column."""
    earlier, new, grid = prisma.earlier, prisma.both, Grid()
    start, what = (1, "new studies") if earlier else (0, "studies")
    headings = {start: f"Identification of {what} via databases and registers"}
    flows = [prisma.databases]
    if prisma.other.records.identified:
        flows.append(prisma.other)
        headings[start + 2] = f"Identification of {what} via other methods"
    for column, flow in zip(headings, flows, strict=True):
        for row, boxes in enumerate(_boxes(flow)):
            grid[column, row], grid[column + 1, row] = boxes
    studies = prisma.studies(earlier, new)
    if earlier is None:
        grid[start, INCLUDED_ROW] = [
            Line("Studies included in review", studies),
            Line("Reports of included studies", len(new.included)),
        ]
        return grid, headings
    before = "included in previous version of review"
    grid[0, 0] = [
        Line(f"Studies {before}", prisma.studies(earlier)),
        Line(f"Reports of studies {before}", len(earlier.included)),
        *_unless_none(
            "Earlier records awaiting a decision", earlier.unscreened + earlier.unassessed
        ),
    ]
    grid[start, INCLUDED_ROW] = [
        Line("New studies included in review", studies - prisma.studies(earlier)),
        Line("Reports of new included studies", len(new.included)),
    ]
    grid[start, INCLUDED_ROW + 1] = [
        Line("Total studies included in review", studies),
        Line("Reports of total included studies", len(earlier.included) + len(new.included)),
    ]
    return grid, {0: "Previous studies", **headings}


def chart(prisma: Prisma) -> Chart:
    grid, headings = grid_of(prisma)
    rows = [
        (f"{'– ' * line.depth}{line.text}", "" if line.n is None else f"{line.n:,}")
        for place in sorted(grid, key=lambda at: (_main_column(headings, at[0]), at[1], at[0]))
        for line in grid[place]
    ]
    return Chart(
        "PRISMA 2020 flow diagram",
        "A paper counts for the earliest search that found it, and its other records are "
        "duplicates. Records that were set aside unread count as marked by automation tools.",
        ("Box", "n"),
        rows,
        lambda: _Drawing(grid, headings).figure,
        is_wide=True,
    )


def _main_column(headings: dict[int, str], column: int) -> int:
    return max(each for each in headings if each <= column)


class _Drawing:
    def __init__(self, grid: Grid, headings: dict[int, str]) -> None:
        texts = {at: [part for line in box for part in line.wrapped()] for at, box in grid.items()}
        columns, rows = (max(at[axis] for at in grid) + 1 for axis in (0, 1))
        self._lefts = [BAND + GAP + column * (WIDTH + GAP) for column in range(columns)]
        self._tops, self._bottoms = [], [BAND]
        for row in range(rows):
            lines = max(2, *(len(text) for at, text in texts.items() if at[1] == row))
            lines = max(lines, 4 if row == INCLUDED_ROW else 0)  # Room for the stage's name.
            self._tops.append(self._bottoms[-1] + GAP * (1 if row else 0.6))
            self._bottoms.append(self._tops[-1] + lines * LINE + 2 * PADDING)
        del self._bottoms[0]
        width, height = self._lefts[-1] + WIDTH + 2 * PADDING, self._bottoms[-1] + 2 * PADDING
        self.figure = Figure(figsize=(width, height))
        self._axes: Axes = self.figure.add_axes((0, 0, 1, 1))
        self._axes.set(xlim=(-PADDING, width - PADDING), ylim=(height - PADDING, -PADDING))
        self._axes.set_axis_off()
        for (column, row), text in texts.items():
            self._box(column, row, text)
        for label, first, last in STAGES:
            top, bottom = self._tops[first], self._bottoms[min(last, rows - 1)]
            self._band(label, (0, top), (BAND, bottom - top), BLUE)
        main = next(column for column, row in grid if row == INCLUDED_ROW)
        for column, label in headings.items():
            span = 2 * WIDTH + GAP if column >= main else WIDTH
            self._band(
                label, (self._lefts[column], 0), (span, BAND), GOLD if column == main else GREY
            )
            self._arrows(column, main, rows)

    def _box(self, column: int, row: int, text: Sequence[str]) -> None:
        left, top, bottom = self._lefts[column], self._tops[row], self._bottoms[row]
        style = {"facecolor": "white", "edgecolor": figures.INK, "linewidth": 0.8}
        self._axes.add_patch(Rectangle((left, top), WIDTH, bottom - top, **style))  # type: ignore[arg-type]
        first = (top + bottom - (len(text) - 1) * LINE) / 2
        for place, line in enumerate(text):
            self._axes.text(
                left + PADDING, first + place * LINE, line, size=POINTS, va="center_baseline"
            )

    def _band(
        self, label: str, corner: tuple[float, float], size: tuple[float, float], colour: str
    ) -> None:
        shape = "round,pad=0,rounding_size=0.08"
        self._axes.add_patch(FancyBboxPatch(corner, *size, shape, facecolor=colour, linewidth=0))
        x, y = (start + length / 2 for start, length in zip(corner, size, strict=True))
        turn = 90 if size[1] > size[0] else 0
        self._axes.text(
            x, y, label, size=POINTS, weight="bold", ha="center", va="center", rotation=turn
        )

    def _arrows(self, column: int, main: int, rows: int) -> None:
        left, middles = (
            self._lefts[column],
            [(a + b) / 2 for a, b in zip(self._tops, self._bottoms, strict=True)],
        )
        centre = left + WIDTH / 2
        if column < main:
            self._arrow(
                (centre, self._bottoms[0]), (centre, middles[-1]), (self._lefts[main], middles[-1])
            )
            return
        for row in range(INCLUDED_ROW):
            self._arrow((left + WIDTH, middles[row]), (left + WIDTH + GAP, middles[row]))
        for row in range(1, rows if column == main else INCLUDED_ROW):
            self._arrow((centre, self._bottoms[row - 1]), (centre, self._tops[row]))
        if column > main:
            y = middles[INCLUDED_ROW]
            self._arrow(
                (centre, self._bottoms[INCLUDED_ROW - 1]),
                (centre, y),
                (self._lefts[main] + WIDTH, y),
            )

    def _arrow(self, *points: tuple[float, float]) -> None:
        self._axes.plot(*zip(*points[:-1], strict=True), color=figures.INK, linewidth=0.8)
        style = {
            "arrowstyle": "-|>",
            "color": figures.INK,
            "linewidth": 0.8,
            "shrinkA": 0,
            "shrinkB": 0,
        }
        self._axes.annotate("", points[-1], points[-2], arrowprops=style)
