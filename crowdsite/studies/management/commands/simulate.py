"""Run an engine on simulated respondents."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

from crowdsite.files.errors import BadInput
from crowdsite.simulator import Outcome, add_count
from crowdsite.studies import kinds
from crowdsite.studies.management.base import SiteCommand
from crowdsite.studies.management.progress import progress_bar

PLOT_FORMATS = (".png", ".svg", ".pdf")


class Command(SiteCommand):
    help = "Run a strategy on simulated respondents, and score it against the truth."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        subparsers = parser.add_subparsers(dest="kind", required=True)
        for name, kind in kinds.with_participants().items():
            simulator = kind.simulator
            sub = subparsers.add_parser(name, help=simulator.HELP, description=simulator.HELP)
            simulator.add_arguments(sub)
            sub.add_argument(
                "--strategy",
                choices=simulator.STRATEGIES,
                default=simulator.DEFAULT_STRATEGY,
                help="default: %(default)s, as on the site",
            )
            add_count(sub, "--runs", 1, 100_000, 1, None)
            add_count(sub, "--seed", 0, 2**63 - 1, 0, None)
            at_once = "people answering at once; above 1, scores are stale and some people leave"
            add_count(sub, "--concurrency", 1, 1000, 1, at_once)
            sub.add_argument("--json", action="store_true", help="print one JSON object")
            sub.add_argument("--plot", type=plot_file, metavar="FILE", help="PNG, SVG or PDF")

    def handle(self, *args: Any, **options: Any) -> None:
        simulator = kinds.KINDS[options["kind"]].simulator
        with progress_bar("Simulating") as progress:
            outcome = simulator.run(Namespace(**options), progress)
        self.stdout.write(json.dumps(outcome.data) if options["json"] else table(outcome))
        if options["plot"]:
            plot(outcome, options["plot"])


def plot_file(text: str) -> Path:
    path = Path(text)
    if path.suffix.lower() not in PLOT_FORMATS:
        raise ArgumentTypeError(f"{text} must end in one of {', '.join(PLOT_FORMATS)}")
    if not path.parent.is_dir():
        raise ArgumentTypeError(f"the folder {path.parent} does not exist")
    return path


def table(outcome: Outcome) -> str:
    grid = Table(*outcome.columns)
    for row in outcome.rows:
        grid.add_row(*row)
    console = Console(markup=False, highlight=False, emoji=False)
    with console.capture() as captured:
        console.print(outcome.title, grid, outcome.note, sep="\n")
    return captured.get()


def plot(outcome: Outcome, path: Path) -> None:
    from crowdsite import figures  # Matplotlib takes half a second to load.

    figure = figures.lines(outcome.curves, outcome.x_label, outcome.y_label, title=outcome.title)
    try:
        path.write_bytes(figures.render(figure, path.suffix.lower().lstrip(".")))
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.") from error
