"""Lists coming in: the upload, the preview in which it is corrected, and the progress."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render

from crowdsite.files import layouts, lists
from crowdsite.files.errors import BadInput, WrongEncoding
from crowdsite.files.text import MAX_MEGABYTES, OLDER, check_size
from crowdsite.studies import kinds
from crowdsite.studies.design import importing
from crowdsite.studies.design.importing import Staged
from crowdsite.studies.kinds.design import Importer
from crowdsite.studies.models import Job, Role, Study
from crowdsite.studies.views.researcher.actions import errors_on, number_in, posted
from crowdsite.studies.views.researcher.permissions import name_of, study_view
from crowdsite.studies.workers import jobs

PREVIEW_ROWS = 8
LISTED_PROBLEMS = 100
HEADER_CHOICES = 20


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        if empty := [file.name for file in data or () if not file.size]:
            raise forms.ValidationError(f"{empty[0]} is empty.")
        return [forms.FileField.clean(self, file) for file in data or ()]


class ListForm(forms.Form):
    text = forms.CharField(
        label="Paste a list",
        help_text="One to a line, or cells copied from a spreadsheet.",
        required=False,
        max_length=250_000,
        strip=False,
        widget=forms.Textarea({"rows": 8}),
    )
    file = FilesField(
        label="Or choose a file, or several",
        help_text=(
            "CSV, xlsx or ods, or references from any database: RIS, PubMed, BibTeX, EndNote, Web "
            f"of Science or RefWorks. Up to {MAX_MEGABYTES} MB at a time."
        ),
        required=False,
        widget=FilesInput({"data-max-megabytes": MAX_MEGABYTES}),
    )

    def stage(self, study: Study) -> Staged:
        """The first list. Any others wait for their turn."""
        text, files = self.cleaned_data["text"], self.cleaned_data["file"]
        if bool(text.strip()) == bool(files):
            raise BadInput("Paste a list or choose a file: one of the two.")
        if not files:
            return Staged.of(study, importing.PASTED, iter([text.encode()]))
        for file in files:
            check_size(file.size, file.name)
        staged = [Staged.of(study, file.name, file.chunks()) for file in files]
        for place, each in enumerate(staged if len(staged) > 1 else ()):
            each.enqueue(place)
        return staged[0]


@study_view(see=Role.EDITOR)
def upload(request: HttpRequest, study: Study) -> HttpResponse:
    form = ListForm(posted(request), request.FILES or None)
    if form.is_valid():
        with errors_on(form):
            return redirect("import-preview", study.slug, form.stage(study).token)
    context = {"study": study, "form": form, "importer": kinds.of(study).importer}
    return render(request, "studies/upload.html", context | {"queue": Staged.queue(study)})


@study_view(see=Role.EDITOR)
def import_preview(request: HttpRequest, study: Study, token: str) -> HttpResponse:
    importer, staged = kinds.of(study).importer, Staged(study, token)
    imports = study.jobs.filter(name="import", arguments__token=token)
    if earlier := imports.exclude(state=Job.State.FAILED).first():
        return redirect("import-progress", study.slug, earlier.pk)
    if "skip" in request.POST:
        return _next_file(staged)
    choices = posted(request) or request.GET
    encoding = choices["encoding"] if choices.get("encoding") in OLDER else ""
    context = {"study": study, "importer": importer, "staged": staged, "queue": Staged.queue(study)}
    try:
        sheet = staged.sheet(choices.get("tab", ""), str(encoding))
        layout = _layout(choices, sheet, importer)
        reading = importer.read(sheet, layout)
    except BadInput as error:
        if isinstance(error, WrongEncoding) and (encodings := _encodings(staged)):
            context |= {"encodings": encodings, "error": encoding and error}
            return render(request, "studies/import_encoding.html", context)
        messages.error(request, str(error))
        return (
            _next_file(staged) if staged in Staged.queue(study) else redirect("upload", study.slug)
        )
    blocked = {problem.line for problem in reading.problems if problem.blocking}
    # Import only the reading that the researcher has seen.
    signature = f"{sheet.tab} {layout.header} {' '.join(layout.roles)}"
    seen = (choices.get("seen"), choices.get("seen_encoding")) == (signature, sheet.encoding)
    form = importer.form(study, request.POST, {})
    is_asked = seen and "import" in request.POST
    if is_asked and (not blocked or "leave_out" in choices) and reading.entries and form.is_valid():
        chosen = {"token": token, "tab": sheet.tab, "encoding": sheet.encoding, **layout._asdict()}
        chosen |= {"keep_repeats": "keep_repeats" in choices, "details": form.cleaned_data}
        job = jobs.start(study, "import", **chosen, by=name_of(request))
        return redirect("import-progress", study.slug, job.pk)
    preview = importer.preview(study, reading)
    if not is_asked:
        # What was typed stays. But a choice that the reading suggests follows the reading.
        chosen_by_list = [f.name for f in form if f.widget_type == "select" and not seen]
        afresh = preview.details.keys() & chosen_by_list
        typed = {name: choices[name] for name in form.fields.keys() - afresh if name in choices}
        form = importer.form(study, None, {**preview.details, **typed})
    context |= {
        "sheet": sheet,
        "layout": layout,
        "signature": signature,
        "reading": reading,
        "form": form,
        "encodings": _encodings(staged) if sheet.encoding else [],
        "questions": layouts.questions(sheet, layout),
        "columns": list(zip(reading.columns, layout.roles, strict=True)),
        "header_choices": list(enumerate(sheet.rows[:HEADER_CHOICES])),
        "sample": sheet.rows[0 if layout.header is None else layout.header + 1 :][:PREVIEW_ROWS],
        "problems": reading.problems[:LISTED_PROBLEMS],
        "blocked": len(blocked),
        "repeats": sorted(preview.repeats.items())[:LISTED_PROBLEMS],
        "repeated": len(preview.repeats),
        "doubtful": preview.doubtful,
        "new": len(reading.entries) - len(preview.repeats),
    }
    return render(request, "studies/import_preview.html", context)


def _next_file(staged: Staged) -> HttpResponse:
    staged.discard()
    if queue := Staged.queue(staged.study):
        return redirect("import-preview", staged.study.slug, queue[0].token)
    return redirect("upload", staged.study.slug)


def _encodings(staged: Staged) -> list[tuple[str, str, str]]:
    return [(name, OLDER[name], line) for name, line in staged.specimens().items() if line]


def _layout(choices: QueryDict, sheet: lists.Sheet, importer: Importer) -> lists.Layout:
    """The researcher's choices. Another sheet, encoding or header row gets a fresh guess."""
    if (choices.get("seen_tab"), choices.get("seen_encoding")) != (sheet.tab, sheet.encoding):
        return lists.guess_layout(sheet, importer.ROLES)
    header = number_in(choices.get("header"))
    if choices.get("header") != choices.get("seen_header"):
        return lists.guess_layout(sheet, importer.ROLES, header)
    return lists.Layout(header, tuple(choices.getlist("role")))


@study_view(see=Role.EDITOR, any_time=True)
def import_progress(request: HttpRequest, study: Study, job_id: int) -> HttpResponse:
    job = get_object_or_404(study.jobs, pk=job_id, name="import")
    context = {"study": study, "job": job, "importer": kinds.of(study).importer}
    return render(request, "studies/import_progress.html", context | {"queue": Staged.queue(study)})
