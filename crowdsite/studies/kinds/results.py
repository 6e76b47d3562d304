"""What a kind of study gives the shared app, so that it can work out and show results."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from django.db.models import QuerySet
from django.forms import Field

from crowdsite.analysis import Analysis, BaseDecisions, BaseSettings, Plain, Results
from crowdsite.simulator import Progress
from crowdsite.studies.kinds.charts import Chart
from crowdsite.studies.kinds.sections import Query
from crowdsite.studies.kinds.tables import Download, Table
from crowdsite.studies.language.wording import Words
from crowdsite.studies.models import Answer, Role, Study


class Inputs(Protocol):
    """What the analysis is made from."""

    def settings(self, study: Study) -> BaseSettings: ...

    def decisions(self, study: Study) -> BaseDecisions:
        """All that the researchers have decided and that bears on the results."""

    def analysis(self, settings: Any, decisions: Any) -> Analysis:
        """From the kind's own settings and decisions. It uses no database."""

    def entries(self, answers: QuerySet[Answer]) -> Iterator[Any]: ...


class Tab(NamedTuple):
    label: str
    page: str
    """The name of a URL that takes the study's slug."""
    role: Role = Role.VIEWER


class Exports(Protocol):
    def answers(self, study: Study, answers: QuerySet[Answer]) -> Table:
        """The kind's columns of answers.csv, with one row for each of these answers."""

    def results(self, study: Study, results: Results) -> Table: ...

    def confirmation(self, study: Study) -> Table | None:
        """None until the study's results have been put to an independent check."""

    def downloads(self) -> Sequence[Download]:
        """Further files."""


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
        """The context of the template KIND/report.html."""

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
