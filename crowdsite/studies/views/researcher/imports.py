"""Lists coming in: the upload, the preview in which it is corrected, and the progress."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render

from crowdsite.files.errors import BadInput, WrongEncoding
from crowdsite.files.text import MAX_MEGABYTES, OLDER, check_size
from crowdsite.studies import kinds
from crowdsite.studies.design import importing, previewing
from crowdsite.studies.design.importing import Staged
from crowdsite.studies.models import Job, Role, Study
from crowdsite.studies.views.researcher.actions import errors_on, number_in, posted
from crowdsite.studies.views.researcher.permissions import name_of, study_view
from crowdsite.studies.workers import jobs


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
    wanted, is_pressed = _choices(choices, str(encoding)), "import" in request.POST
    try:
        look = previewing.look(staged, wanted, match=not is_pressed)
        sheet, layout = look.sheet, look.layout
        # Import only the reading that the researcher has seen.
        seen = (choices.get("seen"), wanted.seen[1]) == (look.signature, sheet.encoding)
        form, is_asked = importer.form(study, request.POST, {}), seen and is_pressed
        is_usable = look.reading.entries and (not look.counts["blocked"] or "leave_out" in choices)
        if is_asked and is_usable and form.is_valid():
            chosen = {"token": token, "tab": sheet.tab, "encoding": sheet.encoding}
            chosen |= layout._asdict()
            more = {"keep_repeats": "keep_repeats" in choices, "details": form.cleaned_data}
            job = jobs.start(study, "import", **chosen, **more, by=name_of(request))
            return redirect("import-progress", study.slug, job.pk)
        if is_pressed:
            look = previewing.look(staged, wanted, match=True)
    except BadInput as error:
        if isinstance(error, WrongEncoding) and (encodings := _encodings(staged)):
            context |= {"encodings": encodings, "error": encoding and error}
            return render(request, "studies/import_encoding.html", context)
        messages.error(request, str(error))
        return (
            _next_file(staged) if staged in Staged.queue(study) else redirect("upload", study.slug)
        )
    preview = look.preview
    if not is_asked:
        # What was typed stays. But a choice that the reading suggests follows the reading.
        chosen_by_list = [f.name for f in form if f.widget_type == "select" and not seen]
        afresh = preview.details.keys() & chosen_by_list
        typed = {name: choices[name] for name in form.fields.keys() - afresh if name in choices}
        form = importer.form(study, None, {**preview.details, **typed})
    context |= {
        "sheet": sheet,
        "layout": layout,
        "signature": look.signature,
        "reading": look.reading,
        "form": form,
        "encodings": _encodings(staged) if sheet.encoding else [],
        "questions": look.questions,
        "columns": list(zip(look.reading.columns, layout.roles, strict=True)),
        "header_choices": list(enumerate(sheet.rows)),
        "sample": look.sample,
        "repeats": preview.repeats.items(),
        "doubtful": preview.doubtful,
        **look.counts,
    }
    return render(request, "studies/import_preview.html", context)


def _next_file(staged: Staged) -> HttpResponse:
    staged.discard()
    if queue := Staged.queue(staged.study):
        return redirect("import-preview", staged.study.slug, queue[0].token)
    return redirect("upload", staged.study.slug)


def _encodings(staged: Staged) -> list[tuple[str, str, str]]:
    return [(name, OLDER[name], line) for name, line in staged.specimens().items() if line]


def _choices(sent: QueryDict, encoding: str) -> previewing.Choices:
    is_same_header = sent.get("header") == sent.get("seen_header")
    return previewing.Choices(
        sent.get("tab", ""),
        encoding,
        (sent.get("seen_tab"), sent.get("seen_encoding")),
        number_in(sent.get("header")),
        tuple(sent.getlist("role")) if is_same_header else None,
    )


@study_view(see=Role.EDITOR, any_time=True)
def import_progress(request: HttpRequest, study: Study, job_id: int) -> HttpResponse:
    job = get_object_or_404(study.jobs, pk=job_id, name="import")
    context = {"study": study, "job": job, "importer": kinds.of(study).importer}
    return render(request, "studies/import_progress.html", context | {"queue": Staged.queue(study)})
