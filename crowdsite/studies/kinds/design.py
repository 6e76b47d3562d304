"""What a kind of study gives the shared app, so that it can be designed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from django import forms
from django.db.models import QuerySet

from crowdsite.analysis import Plain
from crowdsite.files import lists
from crowdsite.simulator import Progress
from crowdsite.studies.log.steps import Steps
from crowdsite.studies.models import Answer, Job, Study


class SettingsForm(forms.ModelForm):  # type: ignore[type-arg]
    """The form that every page of settings is built on."""

    locked: tuple[str, ...] = ()
    """The fields that would change what stored answers mean."""

    def __init__(self, study: Study, data: Mapping[str, Any] | None = None) -> None:
        """A kind's settings are in a row of their own, which a new study does not have yet."""
        model = self._meta.model
        app = model._meta.app_label
        row = study if model is Study else getattr(study, app, None) or model(study=study)
        super().__init__(data, instance=row)
        self.study = study
        for name in () if study.is_draft else self.locked:
            self.fields[name].disabled = True

    def store(self) -> None:
        """Writes only its own columns, since a task may be closing the study at this moment."""
        self.instance.save(update_fields=None if self.instance._state.adding else self._meta.fields)


class Contents(Protocol):
    """What a study asks about, and its settings."""

    LISTS: Sequence[str]
    """The kind's lists in the study file."""

    def setup_form(self, study: Study, data: Mapping[str, Any] | None = None) -> SettingsForm:
        """The form for the kind's settings, which for a new study are not yet saved."""

    def read(self, study: Study, document: Plain, steps: Steps) -> None:
        """Store the lists of a study file in a study that nobody sees yet, or raise `BadInput`."""

    def write(self, study: Study) -> Iterator[tuple[str, Plain]]:
        """Each entry of those lists, with its list's name."""

    def copier(self, source: Study) -> Callable[[Study, Steps], None]:
        """Called in a snapshot. What it gives stores the lists as they are then in a clone."""

    def obstacles(self, study: Study) -> Sequence[str]:
        """What must be done before launch."""

    def cautions(self, study: Study) -> Sequence[str]:
        """What the researcher should know before launch."""

    def forgetting(self, study: Study, answers: QuerySet[Answer]) -> AbstractContextManager[None]:
        """The answers are erased within it. It then erases what only they had brought."""


class Preview(NamedTuple):
    """What importing a list would do."""

    repeats: Mapping[int, int | None]
    """The lines that repeat something: an earlier line, or with None, what the study has."""
    doubtful: int = 0
    """How many pairs a person would be asked about."""
    details: Plain = {}
    """The first values of the importer's form."""


class Importer(Protocol):
    NOUN: str
    PAGE: str
    """The name of the URL that lists what has been imported."""
    ROLES: Mapping[str, str]

    def read(self, sheet: lists.Sheet, layout: lists.Layout) -> lists.Reading[Any]: ...

    def size(self, study: Study) -> int:
        """How many of the study's rows `preview` reads."""

    def given(self, entries: Sequence[Any]) -> lists.Reading[Any]:
        """From a script's values, taken as they are. Any fault raises `BadField`."""

    def lacking(self, study: Study, reading: lists.Reading[Any]) -> lists.Reading[Any]:
        """Of those, the ones that the study does not have yet."""

    def preview(self, study: Study, reading: lists.Reading[Any]) -> Preview: ...

    def form(self, study: Study, data: Plain | None, initial: Plain) -> forms.Form:
        """What else to ask about a list. Its cleaned data become the job's `details`."""

    def store(self, job: Job, read: Callable[[], lists.Reading[Any]], progress: Progress) -> Plain:
        """Add the whole list or none of it, and say how many were `added`."""
