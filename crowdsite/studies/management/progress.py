"""A command's progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console

from crowdsite.simulator import Progress


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Only on a terminal, so that a scheduled command prints nothing but its result."""
    console = Console(stderr=True)
    with rich.progress.Progress(
        console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
