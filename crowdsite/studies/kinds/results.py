"""What a kind of study gives the shared app for its results, and what it makes that from."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.forms import Field
from numpy.typing import NDArray

from crowdsite.analysis import Analysis, BaseDecisions, BaseSettings, Cell, Plain, Results
from crowdsite.files.errors import BadField
from crowdsite.files.excel import xlsx_chunks
from crowdsite.files.writers import csv_chunks
from crowdsite.own_data import Model
from crowdsite.simulator import Progress
from crowdsite.studies.language.wording import Words
from crowdsite.studies.models import Answer, Job, Role, Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HISTORY_ROWS = 12
FULL_PAGE = 50
Keyed: TypeAlias = Sequence[tuple[str, Plain]]
"""Rows, each with the key at which a list can go on."""


@dataclass(frozen=True)
class Table:
    columns: Mapping[str, str]
    """Each column's name, with its line for the codebook."""
    rows: Iterable[Sequence[Cell]]

    def csv(self) -> Iterator[bytes]:
        return csv_chunks(list(self.columns), self.rows)

    def xlsx(self, name: str) -> Iterator[bytes]:
        return xlsx_chunks(name, list(self.columns), self.rows)


@dataclass(frozen=True)
class Download:
    name: str
    """The file's name, after the study's slug."""
    label: str
    help: str
    chunks: Callable[[Study], Iterator[bytes]]
    """One for each batch of rows. See `crowdsite.files.writers`."""
    rows: Callable[[Study], int]
    """About how many it reads, told at a glance. It decides whether the file takes a job."""
    role: Role = Role.EDITOR


class Further(NamedTuple):
    """A table of results that only some studies have. It is a download, and part of the bundle."""

    name: str
    label: str
    help: str
    table: Callable[[Study, Results], Table]


@dataclass(frozen=True)
class Chart:
    """A figure together with its text equivalent."""

    title: str
    caption: str
    """What the picture shows, for those who cannot see it too."""
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    draw: Callable[[], Figure]
    is_wide: bool = False


def history(study: Study, results: Results, summary: type[Model]) -> list[tuple[int, Model]]:
    """The results' summary by the number of answers, as it stood then, ending with today's."""
    spent = study.ledger.spent
    past = study.milestones.filter(answers__lt=spent).order_by("answers")
    stored = [*past.values_list("answers", "summary"), (spent, results.summary)]
    return [(answers, summary.model_validate(then)) for answers, then in stored]


def thinned(rows: Sequence[Any]) -> Sequence[Any]:
    """A few evenly spread rows, the last among them."""
    return rows[:: -max(1, len(rows) // HISTORY_ROWS)][::-1]


class Query(NamedTuple):
    """What a reader asks to see. An unknown sort, state or page means the usual one."""

    search: str = ""
    sort: str = ""
    state: str = ""
    page: str = ""
    category: str = ""


def sections(
    query: Query,
    rows: Mapping[Any, NDArray[np.intp]],
    glance: Mapping[Any, int],
    sort_keys: Mapping[str, Callable[[], NDArray[Any]]],
    usual_sort: str,
) -> dict[str, Any]:
    """The results in a section for each state: all at a glance, or one of them in full.

    By state, `rows` holds the results' row numbers and `glance` how many of them to show.
    A sort is the name of a key, with a minus before it for downwards. Missing values come last.
    """
    sort = query.sort if query.sort.removeprefix("-") in sort_keys else usual_sort
    values = sort_keys[sort.removeprefix("-")]().astype(float) * (-1 if sort[0] == "-" else 1)
    only = query.state if query.state in rows else ""
    found = []
    for state in [only] if only else rows:
        ordered: Any = rows[state][np.argsort(values[rows[state]], kind="stable")]
        page = Paginator(ordered, FULL_PAGE if only else glance[state]).get_page(query.page)
        found.append({"state": str(state), "count": len(ordered), "page": page})
    return {"sections": found, "only": only, "search": query.search, "sort": sort}


class Inputs(Protocol):
    """What the analysis is made from."""

    def settings(self, study: Study) -> BaseSettings: ...

    def decisions(self, study: Study) -> BaseDecisions:
        """All that the researchers have decided and that bears on the results."""

    def analysis(self, settings: Any, decisions: Any) -> Analysis:
        """From the kind's own settings and decisions. It uses no database."""

    def askable(self, study: Study) -> Callable[[str], bool]:
        """Whether an offer that was made before the latest decisions may still be shown."""

    def entries(self, answers: QuerySet[Answer]) -> Iterator[Any]:
        """Each has its sequence number as `number`."""


class Texts(Protocol):
    """For a kind whose analysis reads texts. It takes their terms as a third argument."""

    def prepare(self, study: Study) -> bool:
        """Whether they are all stored. If not, a job is at it, and wakes the study when done."""

    def under_way(self, study: Study) -> Job | None: ...

    def terms(self, study: Study) -> Sequence[bytes]:
        """The same whether they are stored or not."""


class Tab(NamedTuple):
    label: str
    page: str
    """The name of a URL that takes the study's slug."""
    role: Role = Role.VIEWER


class Exports(Protocol):
    DOWNLOADS: Sequence[Download]
    """Further files."""
    SELECTIONS: Mapping[str, Callable[..., Download]]
    """Files of what a page has picked. Each takes plain values, which a job can store."""

    def size(self, study: Study) -> int:
        """About how many rows its results have, without reading them."""

    def answers(self, study: Study, answers: QuerySet[Answer]) -> Table:
        """The kind's columns of answers.csv, with one row for each of these answers."""

    def results(self, study: Study, results: Results) -> Table: ...

    def results_after(self, study: Study, results: Results, cursor: str, limit: int) -> Keyed:
        """The next rows, in an order that no answer changes. A cursor is an earlier row's key."""

    def further(self, study: Study) -> Iterable[Further]: ...

    def confirmation(self, study: Study) -> Table | None:
        """None until the study's results have been put to an independent check."""


class Pages(Protocol):
    TABS: Sequence[Tab]
    DESIGN_TABS: Sequence[Tab]
    SHARED: str
    """A sentence on what the shared results page shows, and what it keeps back."""
    PEOPLE_COLUMN: str
    """The heading over what `Results.people` says of each participant."""

    def findings(self, study: Study, results: Results, query: Query) -> Plain:
        """The context of the template KIND/findings.html."""

    def headline(self, summary: Plain) -> str: ...

    def charts(self, study: Study, results: Results, *, public: bool) -> Mapping[str, Chart]: ...

    def report(self, study: Study, results: Results, *, public: bool) -> Plain:
        """The context of the template KIND/report.html, with any further figures as "charts"."""

    def design_facts(self, study: Study, words: Words) -> Plain:
        """The context of the template KIND/ethics.html."""


class Planning(Protocol):
    """A rehearsal and a forecast run in a task. What they return is stored as JSON."""

    QUALITY: str
    """A sentence on what a rehearsal's curves measure."""

    def assumption_fields(self, study: Study) -> dict[str, Field]: ...

    def rehearse(self, study: Study, assumptions: Plain, progress: Progress) -> Plain:
        """For KIND/rehearse.html. "curves" holds pairs of a name and its `forecasts.Point`s."""

    def forecast(self, study: Study) -> Plain:
        """For KIND/forecast.html. "worthwhile" says whether more answers are."""


def matching(search: str, *fields: str, whole: bool = False) -> Q:
    """Rows with this text in any of these fields. SQLite's LIKE knows the case of ASCII only."""
    pattern = re.escape(unicodedata.normalize("NFC", search))
    pattern = f"^{pattern}$" if whole else pattern
    return Q(*((f"{name}__iregex", pattern) for name in fields), _connector=Q.OR)


def number_of(cursor: str) -> int:
    """Where a list's keys are numbers."""
    if cursor and not re.fullmatch("[0-9]{1,9}", cursor):
        raise BadField("cursor", "It is not one that this list gave.")
    return int(cursor or 0)
