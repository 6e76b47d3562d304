"""The form that every page of settings is built on."""

from collections.abc import Mapping
from typing import Any

from django import forms

from crowdsite.studies.models import Study


class SettingsForm(forms.ModelForm):  # type: ignore[type-arg]
    locked: tuple[str, ...] = ()
    """The fields that would change what stored answers mean."""

    def __init__(self, study: Study, data: Mapping[str, Any] | None = None) -> None:
        """A kind's settings are in a row of their own, which a new study does not have yet."""
        model = self._meta.model
        row = study if model is Study else getattr(study, study.kind, None) or model(study=study)
        super().__init__(data, instance=row)
        self.study = study
        for name in () if study.is_draft else self.locked:
            self.fields[name].disabled = True

    def store(self) -> None:
        """Writes only its own columns, since a task may be closing the study at this moment."""
        self.instance.save(update_fields=None if self.instance._state.adding else self._meta.fields)
