"""Naming, changing and deleting the searches that items came from."""

from typing import Any

from django import forms
from django.utils import timezone

from crowdsite.analysis import Plain
from crowdsite.phrasing import counted
from crowdsite.studies.log.ledger import locked, log_change
from crowdsite.studies.models import Job, Study
from filtering.design import settling
from filtering.models import Search, searches_of

NEW = "new"
SOURCES = (
    *("CINAHL", "ClinicalTrials.gov", "Cochrane CENTRAL", "Embase", "ERIC", "Google Scholar"),
    *("IEEE Xplore", "MEDLINE", "PsycINFO", "PubMed", "Scopus", "Web of Science"),
)


def update_name(update: int) -> str:
    return f"Update {update}" if update else "The first searches"


class SearchForm(forms.Form):
    template_name = "filtering/search_form.html"

    source = forms.CharField(
        help_text="Such as PubMed. Lists from one source are counted together.",
        max_length=200,
        widget=forms.TextInput({"list": "sources"}),
    )
    kind = forms.ChoiceField(label="The source is", choices=Search.Kind.choices)
    name = forms.CharField(label="Name of this search", max_length=200)
    date = forms.DateField(
        label="Searched on", required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d")
    )
    update = forms.TypedChoiceField(
        label="Part of",
        help_text="An update’s records are counted apart from the earlier ones.",
        coerce=int,
    )

    def __init__(self, study: Study, data: Plain | None, initial: Plain) -> None:
        self.searches = list(searches_of(study))
        latest = max((search.update for search in self.searches), default=0)
        usual = {"kind": Search.Kind.DATABASE, "date": timezone.localdate(), "update": latest}
        super().__init__(data, initial={**usual, **initial})
        self.sources = sorted({*SOURCES, *(search.source for search in self.searches)})
        field: Any = self.fields["update"]
        field.choices = [(update, update_name(update)) for update in range(latest + 1)]
        if self.searches:
            field.choices += [(latest + 1, "A new update of the searches")]
        else:
            field.widget = forms.HiddenInput()

    def clean_source(self) -> str:
        """`pubmed` is counted with `PubMed`."""
        source = " ".join(self.cleaned_data["source"].split())
        return next((each for each in self.sources if each.casefold() == source.casefold()), source)

    def clean_date(self) -> str | None:
        """As text, which a job can carry."""
        return str(date) if (date := self.cleaned_data["date"]) else None


class ImportForm(SearchForm):
    """A corrected file takes the place of an earlier one, whose search keeps its details."""

    corrects = forms.ChoiceField(
        label="This list is",
        help_text="A corrected file replaces the earlier one. What it lacks leaves the study.",
        error_messages={"required": "Choose whether this is a new search or a corrected file."},
    )

    def __init__(self, study: Study, data: Plain | None, initial: Plain) -> None:
        super().__init__(study, data, {"corrects": NEW, **initial})
        field: Any = self.fields["corrects"]
        field.choices = [("", "Choose…"), (NEW, "A new search")]
        field.choices += [(each.pk, f"A corrected file for “{each}”") for each in self.searches]
        if not self.searches:
            field.widget = forms.HiddenInput()


def change(search: Search, details: Plain, by: str) -> None:
    with locked(search.study):
        Search.objects.filter(pk=search.pk).update(**details)
        log_change(search.study, by, f"Changed the details of the search “{details['name']}”.")


def delete(search: Search, by: str) -> Job:
    """A paper that another search also found stays, with its votes. It gives a job to `hurry`."""
    with locked(study := search.study):
        records = counted(search.size(), "record")
        log_change(study, by, f"Deleted the search “{search}”, with {records}.")
        return settling.order_removal(study, search=search.pk)
