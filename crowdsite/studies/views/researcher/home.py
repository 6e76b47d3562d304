"""The list of studies, and starting a new one."""

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowdsite.analysis import Plain
from crowdsite.files.text import check_size
from crowdsite.studies import kinds
from crowdsite.studies.accounts.access import studies_of
from crowdsite.studies.design import studyfile
from crowdsite.studies.models import StoredResults
from crowdsite.studies.operations import demos
from crowdsite.studies.participants import pay
from crowdsite.studies.views.researcher.actions import errors_on
from crowdsite.studies.views.researcher.guards import guarded
from crowdsite.studies.views.researcher.permissions import user_of


class BlankForm(forms.Form):
    title = forms.CharField(max_length=150, help_text="Any participants see it. You can change it.")
    kind = forms.ChoiceField(
        label="What do you want to find?",
        choices=lambda: [(kind.name, kind.pitch) for kind in kinds.KINDS.values()],
        widget=forms.RadioSelect,
    )

    def document(self) -> Plain:
        return self.cleaned_data


class ExampleForm(forms.Form):
    example = forms.ChoiceField(
        choices=lambda: [(name, name) for name in kinds.with_participants()]
    )

    def document(self) -> Plain:
        return demos.example(kinds.KINDS[self.cleaned_data["example"]])


class FileForm(forms.Form):
    file = forms.FileField(label="Study file", help_text="A .toml file, such as Export gives you.")

    def document(self) -> Plain:
        file = self.cleaned_data["file"]
        check_size(file.size, file.name)
        return studyfile.parse(file.read(), file.name)


@login_required
def home(request: HttpRequest) -> HttpResponse:
    studies = list(studies_of(user_of(request)).select_related("ledger").order_by("-created"))
    results = StoredResults.of_this_engine().filter(study__in=studies)
    summaries = dict(results.values_list("study", "summary"))
    rows = []
    for study in studies:
        kind, answers = kinds.of(study), pay.totals(study).answers
        has_news = answers and study.pk in summaries
        headline = kind.pages.headline(summaries[study.pk]) if has_news else ""
        rows.append((study, kind, headline, answers))
    return render(request, "studies/home.html", {"rows": rows})


@login_required
@guarded
def new(request: HttpRequest) -> HttpResponse:
    ways = {"blank": BlankForm, "example": ExampleForm, "file": FileForm}
    shown = {name: way() for name, way in ways.items()}
    if (way := request.POST.get("way", "")) in ways:
        form = shown[way] = ways[way](request.POST, request.FILES)
        if form.is_valid():
            with errors_on(form):
                document = form.document()  # type: ignore[attr-defined]
                return redirect("design", studyfile.create(document, user_of(request)).slug)
    examples = [(kind, demos.example(kind)["title"]) for kind in kinds.with_participants().values()]
    return render(request, "studies/new.html", {**shown, "examples": examples})
