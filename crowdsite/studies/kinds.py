"""What a kind of study gives the shared app. Each kind registers itself in its `ready()`.

Each part is a module of the kind's app, with the names of one of these protocols.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from django.db.models import QuerySet
    from django.forms import Form
    from django.http import HttpRequest, QueryDict

    from crowdsite.analysis import Analysis, Plain, Results
    from crowdsite.engine.asking import Chooser
    from crowdsite.simulator import Progress, Simulator
    from crowdsite.studies.charts import Chart
    from crowdsite.studies.exports import Download, Sheet
    from crowdsite.studies.forms import SettingsForm
    from crowdsite.studies.importing import Importer
    from crowdsite.studies.models import Answer, Lease, Participant, Study
    from crowdsite.studies.navigation import Tab
    from crowdsite.studies.phrases import Phrase
    from crowdsite.studies.questions import Data, Prompt, QuestionForm
    from crowdsite.studies.wording import Words


class Questions(Protocol):
    """Asking. A question is stored as a short key, which only its kind can read."""

    def decode(self, key: str) -> Hashable:
        """The engine's form of a question."""

    def chooser(self, study: Study) -> Chooser[Any]: ...

    def set_question(self, participant: Participant, words: Words) -> Prompt | None:
        """A question that this person gets now whatever the engine offers, such as practice."""

    def practice_length(self, study: Study) -> int:
        """How many practice questions a new participant gets."""

    def prompt(self, study: Study, key: str, words: Words) -> Prompt: ...

    def again(self, lease: Lease, words: Words) -> Prompt | None:
        """A lease's question as it is worded now. None if it has been withdrawn or replaced."""

    def form(self, lease: Lease, words: Words, data: Data) -> QuestionForm: ...

    def options(self, study: Study, words: Words) -> Sequence[str]:
        """Answers of the kind that participants are used to, for an attention check."""

    def example(self, words: Words) -> Sequence[str]:
        """A made-up question with its answer, for the instructions, as `Words.parts` gives it."""

    def samples(self, study: Study, words: Words) -> Sequence[Prompt]:
        """One question of each shape, for previews."""


class Confirmation(Protocol):
    """A round in which new people get set questions. Only they have the cohort `confirm`."""

    def length(self, study: Study) -> int:
        """How many set questions each of them gets."""

    def is_over(self, study: Study) -> bool: ...

    def note_finish(self, study: Study) -> None:
        """One of them has reached the last page. The ledger is locked."""


class NoConfirmation:
    """For a kind whose results are not confirmed by participants."""

    def length(self, study: Study) -> int:
        return 0

    def is_over(self, study: Study) -> bool:
        return False

    def note_finish(self, study: Study) -> None:
        pass


class Log(Protocol):
    """What the analysis is made from."""

    def settings(self, study: Study) -> Plain:
        """The kind's table in the study file."""

    def decisions(self, study: Study) -> Plain: ...

    def analysis(self, settings: Plain, decisions: Plain) -> Analysis:
        """Uses no database."""

    def entries(self, answers: QuerySet[Answer]) -> Iterator[Any]: ...


class Materials(Protocol):
    """What a study asks about, and its settings."""

    LISTS: Sequence[str]
    """The kind's lists in the study file."""

    def setup_form(self, study: Study, data: Mapping[str, Any] | None = None) -> SettingsForm:
        """The form for the kind's settings, which for a new study are not yet saved."""

    def read(self, study: Study, document: Plain) -> None:
        """Store the lists of a study file, or raise `BadInput`."""

    def write(self, study: Study) -> Iterator[tuple[str, Plain]]:
        """Each entry of those lists, with its list's name."""

    def copy_extras(self, source: Study, clone: Study) -> None:
        """What a clone needs and the study file does not hold."""

    def obstacles(self, study: Study) -> Sequence[str]:
        """What must be done before launch."""

    def cautions(self, study: Study) -> Sequence[str]:
        """What the researcher should know before launch."""

    def forgetting(self, study: Study, answers: QuerySet[Answer]) -> AbstractContextManager[None]:
        """The answers are erased within it. It then erases what only they had brought."""


class Exports(Protocol):
    def answers(self, study: Study, answers: QuerySet[Answer]) -> Sheet:
        """The kind's columns of answers.csv, with one row for each of these answers."""

    def results(self, study: Study, results: Results) -> Sheet: ...

    def confirmation(self, study: Study) -> Sheet | None:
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

    def findings(self, request: HttpRequest, study: Study, results: Results) -> Plain:
        """The context of the template KIND/findings.html."""

    def headline(self, summary: Plain) -> str: ...

    def charts(self, study: Study, results: Results, *, public: bool) -> Mapping[str, Chart]: ...

    def report(self, study: Study, results: Results, *, public: bool) -> Plain:
        """The context of the template KIND/report.html."""

    def design_facts(self, study: Study, words: Words) -> Plain:
        """The context of the templates KIND/ethics.html and KIND/preview.html."""


class Planning(Protocol):
    """Both run in a task. What they return is stored as JSON."""

    QUALITY: str
    """A sentence on what a rehearsal's curves measure."""

    def assumptions_form(self, study: Study, data: QueryDict | None) -> Form: ...

    def rehearse(self, study: Study, assumptions: Plain, progress: Progress) -> Plain:
        """For KIND/rehearse.html. "curves" holds pairs of a name and its `forecasts.Point`s."""

    def forecast(self, study: Study, progress: Progress) -> Plain:
        """For KIND/forecast.html. "worthwhile" says whether more answers are."""


@dataclass(frozen=True)
class Kind:
    name: str
    label: str
    pitch: str
    phrases: Sequence[Phrase]
    example: Path
    """A study file. It is also the demo."""
    simulate_example: Callable[[Study], None]
    questions: Questions
    log: Log
    materials: Materials
    importer: Importer
    exports: Exports
    pages: Pages
    planning: Planning
    simulator: Simulator
    confirmation: Confirmation = field(default_factory=NoConfirmation)


KINDS: dict[str, Kind] = {}


def register(kind: Kind) -> None:
    KINDS[kind.name] = kind


def of(study: Study) -> Kind:
    return KINDS[study.kind]
