"""A figure together with its text equivalent."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from crowdsite.analysis import Results
from crowdsite.own_data import Model
from crowdsite.studies.models import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HISTORY_ROWS = 12


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    """What the picture shows, for those who cannot see it too."""
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    draw: Callable[[], Figure]


def history(study: Study, results: Results, summary: type[Model]) -> list[tuple[int, Model]]:
    """The results' summary by the number of answers, as it stood then, ending with today's."""
    spent = study.ledger.spent
    past = study.milestones.filter(answers__lt=spent).order_by("answers")
    stored = [*past.values_list("answers", "summary"), (spent, results.summary)]
    return [(answers, summary.model_validate(then)) for answers, then in stored]


def thinned(rows: Sequence[Any]) -> Sequence[Any]:
    """A few evenly spread rows, the last among them."""
    return rows[:: -max(1, len(rows) // HISTORY_ROWS)][::-1]
