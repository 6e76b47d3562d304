"""Lists coming in, and results going out: as exports, or by a shared link."""

import mimetypes
from itertools import groupby

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, QueryDict, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from crowdsite.files import lists
from crowdsite.files.errors import BadInput
from crowdsite.files.text import MAX_MEGABYTES, check_size
from crowdsite.studies import kinds
from crowdsite.studies.accounts.access import require
from crowdsite.studies.design import importing
from crowdsite.studies.design.importing import Staged
from crowdsite.studies.kinds.design import Importer
from crowdsite.studies.models import Job, Link, Role, Study
from crowdsite.studies.results import bundling, report
from crowdsite.studies.views.rendering import absolute
from crowdsite.studies.views.researcher.actions import errors_on, number_in, posted
from crowdsite.studies.views.researcher.permissions import name_of, study_view
from crowdsite.studies.workers import jobs

PREVIEW_ROWS = 8
LISTED_PROBLEMS = 100
HEADER_CHOICES = 20


class ListForm(forms.Form):
    text = forms.CharField(
        label="Paste a list",
        help_text="One to a line, or cells copied from a spreadsheet.",
        required=False,
        max_length=250_000,
        strip=False,
        widget=forms.Textarea({"rows": 8}),
    )
    file = forms.FileField(
        label="Or choose a file",
        help_text=(
            f"A table or references, up to {MAX_MEGABYTES} MB and {lists.MAX_ITEMS:,} rows."
        ),
        required=False,
        widget=forms.FileInput({"data-max-megabytes": MAX_MEGABYTES}),
    )

    def stage(self, study: Study) -> Staged:
        text, file = self.cleaned_data["text"], self.cleaned_data["file"]
        if bool(text.strip()) == bool(file):
            raise BadInput("Paste a list or choose a file: one of the two.")
        if not file:
            return Staged.of(study, importing.PASTED, iter([text.encode()]))
        check_size(file.size, file.name)
        return Staged.of(study, file.name, file.chunks())


@study_view(see=Role.EDITOR)
def upload(request: HttpRequest, study: Study) -> HttpResponse:
    form = ListForm(posted(request), request.FILES or None)
    if form.is_valid():
        with errors_on(form):
            return redirect("import-preview", study.slug, form.stage(study).token)
    context = {"study": study, "form": form, "importer": kinds.of(study).importer}
    return render(request, "studies/upload.html", context)


@study_view(see=Role.EDITOR)
def import_preview(request: HttpRequest, study: Study, token: str) -> HttpResponse:
    importer, staged = kinds.of(study).importer, Staged(study, token)
    imports = study.jobs.filter(name="import", arguments__token=token)
    if earlier := imports.exclude(state=Job.State.FAILED).first():
        return redirect("import-progress", study.slug, earlier.pk)
    choices = posted(request) or request.GET
    try:
        sheet = staged.sheet(choices.get("tab", ""))
        layout = _layout(choices, sheet, importer)
        reading = importer.read(sheet, layout)
    except BadInput as error:
        messages.error(request, str(error))
        return redirect("upload", study.slug)
    blocked = {problem.line for problem in reading.problems if problem.blocking}
    # Import only the reading that the researcher has seen.
    signature = f"{sheet.tab} {layout.header} {' '.join(layout.roles)}"
    agreed = choices.get("seen") == signature and (not blocked or "leave_out" in choices)
    if "import" in request.POST and agreed and reading.entries:
        chosen = {"token": token, "tab": sheet.tab, "header": layout.header, "roles": layout.roles}
        keep_repeats = "keep_repeats" in choices
        job = jobs.start(study, "import", **chosen, keep_repeats=keep_repeats, by=name_of(request))
        return redirect("import-progress", study.slug, job.pk)
    repeats = importing.repeats(study, reading)
    context = {
        "study": study,
        "importer": importer,
        "sheet": sheet,
        "layout": layout,
        "signature": signature,
        "reading": reading,
        "columns": list(zip(reading.columns, layout.roles, strict=True)),
        "header_choices": list(enumerate(sheet.rows[:HEADER_CHOICES])),
        "sample": sheet.rows[0 if layout.header is None else layout.header + 1 :][:PREVIEW_ROWS],
        "problems": reading.problems[:LISTED_PROBLEMS],
        "blocked": len(blocked),
        "repeats": sorted(repeats.items())[:LISTED_PROBLEMS],
        "repeated": len(repeats),
        "new": len(reading.entries) - len(repeats),
    }
    return render(request, "studies/import_preview.html", context)


def _layout(choices: QueryDict, sheet: lists.Sheet, importer: Importer) -> lists.Layout:
    """The researcher's choices. Another sheet or header row gets a fresh guess."""
    if choices.get("seen_tab") != sheet.tab:
        return lists.guess_layout(sheet, importer.ROLES)
    header = number_in(choices.get("header"))
    if choices.get("header") != choices.get("seen_header"):
        return lists.guess_layout(sheet, importer.ROLES, header)
    return lists.Layout(header, tuple(choices.getlist("role")))


@study_view(see=Role.EDITOR)
def import_progress(request: HttpRequest, study: Study, job_id: int) -> HttpResponse:
    job = get_object_or_404(study.jobs, pk=job_id, name="import")
    context = {"study": study, "job": job, "importer": kinds.of(study).importer}
    return render(request, "studies/import_progress.html", context)


@study_view()
def exports(request: HttpRequest, study: Study) -> HttpResponse:
    allowed = [each for each in bundling.downloads(study) if study.role >= each.role]
    groups = [
        [(each, each.name.rpartition(".")[2].upper()) for each in group]
        for _, group in groupby(allowed, key=lambda each: each.label)
    ]
    context = {"study": study, "groups": groups, "shared": kinds.of(study).pages.SHARED}
    if study.is_owned and (link := study.links.filter(purpose=Link.Purpose.RESULTS).first()):
        context.update(link=link, address=absolute(request, link.get_absolute_url()))
    return render(request, "studies/exports.html", context)


@study_view()
def download(request: HttpRequest, study: Study, name: str) -> StreamingHttpResponse:
    file = next((each for each in bundling.downloads(study) if each.name == name), None)
    if file is None:
        raise Http404
    require(study, file.role)
    return StreamingHttpResponse(
        bundling.stream(study, file),
        content_type=mimetypes.guess_type(name)[0] or "application/octet-stream",
        headers={"Content-Disposition": content_disposition_header(True, f"{study.slug}-{name}")},
    )


@study_view(change=Role.OWNER)
@require_POST
def share(request: HttpRequest, study: Study) -> HttpResponse:
    report.share(study, name_of(request))
    return redirect("exports", study.slug)


@never_cache
@require_safe
def shared_results(request: HttpRequest, token: str) -> HttpResponse:
    if (page := report.shared_page(token)) is None:
        raise Http404
    return HttpResponse(page, headers={"Content-Security-Policy": report.security_policy()})
