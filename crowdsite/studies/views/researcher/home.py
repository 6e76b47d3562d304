"""The list of studies, starting a new one, and the jobs that make and delete them."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django_htmx.http import HttpResponseClientRefresh

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.files.text import check_size
from crowdsite.studies import kinds
from crowdsite.studies.accounts.access import studies_of
from crowdsite.studies.design import making, studyfile
from crowdsite.studies.models import Job, StoredResults, Study
from crowdsite.studies.operations import demos
from crowdsite.studies.participants import pay
from crowdsite.studies.views.researcher.actions import errors_on, report_erasure
from crowdsite.studies.views.researcher.guards import REFUSED, guarded
from crowdsite.studies.views.researcher.permissions import user_of
from crowdsite.studies.workers import scrubbing

WORKS = {
    making.CLONE: ("Cloning a study", "The copy appears once it is whole"),
    making.READ_FILE: ("Reading a study file", "The study appears once it is whole"),
    scrubbing.DELETE: ("Deleting a study", "It has left the site, and its rows are being removed"),
}
YOUR_COPY = "This is your copy. It has no answers, and no exits to a platform."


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

    def start(self, owner: User) -> Job:
        file = self.cleaned_data["file"]
        check_size(file.size, file.name)
        job = making.start_reading(file.name, file.size, file.chunks(), owner)
        if job.state == Job.State.FAILED:
            job.delete()  # The form tells of it, so nobody will look for it.
            raise BadInput(job.error)
        return job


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
    begun = _jobs_of(request).filter(state__in=(Job.State.WAITING, Job.State.RUNNING))
    works = [(job, WORKS[job.name][0]) for job in begun]
    return render(request, "studies/home.html", {"rows": rows, "works": works})


@login_required
@never_cache
def work(request: HttpRequest, job_id: int) -> HttpResponse:
    """The progress of making or deleting a study. At its end it leads on."""
    job = get_object_or_404(_jobs_of(request), pk=job_id)
    if not job.is_over:
        label, note = WORKS[job.name]
        return render(request, "studies/work.html", {"job": job, "label": label, "note": note})
    return HttpResponseClientRefresh() if "HX-Request" in request.headers else follow(request, job)


def follow(request: HttpRequest, job: Job) -> HttpResponse:
    """Go to what such a job has led to, or to its progress."""
    if not job.is_over:
        return redirect("work", job.pk)
    if job.state == Job.State.FAILED:
        messages.error(request, f"No study was made. {job.error}")
        request.META[REFUSED] = True
    elif job.name == scrubbing.DELETE:
        report_erasure(request, "The study is deleted.")
    elif made := Study.objects.filter(pk=job.result["study"]).first():
        if job.name == making.CLONE:
            messages.success(request, YOUR_COPY)
        return redirect("design", made.slug)
    return redirect("home")


def _jobs_of(request: HttpRequest) -> QuerySet[Job]:
    return Job.objects.filter(study=None, name__in=WORKS, arguments__user=request.user.pk)


@login_required
@guarded
def new(request: HttpRequest) -> HttpResponse:
    ways = {"blank": BlankForm, "example": ExampleForm, "file": FileForm}
    shown = {name: way() for name, way in ways.items()}
    if (way := request.POST.get("way", "")) in ways:
        form = shown[way] = ways[way](request.POST, request.FILES)
        if form.is_valid():
            with errors_on(form):
                if isinstance(form, FileForm):
                    return follow(request, form.start(user_of(request)))
                document = form.document()  # type: ignore[attr-defined]
                return redirect("design", studyfile.create(document, user_of(request)).slug)
    examples = [(kind, demos.example(kind)["title"]) for kind in kinds.with_participants().values()]
    return render(request, "studies/new.html", {**shown, "examples": examples})
