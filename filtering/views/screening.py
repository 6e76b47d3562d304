"""The pages on which a review's team votes, revisits its votes, and settles conflicts."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from crowdsite.analysis import Plain
from crowdsite.studies.design.fields import ParagraphsField
from crowdsite.studies.models import Role, StoredResults, Study
from crowdsite.studies.results.recomputing import stored_results
from crowdsite.studies.views.researcher.actions import back, chosen, number_in, reporting
from crowdsite.studies.views.researcher.guards import if_unchanged
from crowdsite.studies.views.researcher.listing import page_of
from crowdsite.studies.views.researcher.permissions import study_view, user_of
from filtering.asking import reviewing
from filtering.asking.reviewing import Said
from filtering.engine.team.screening import Standing
from filtering.engine.team.tally import CHOICES, Choice, Stage
from filtering.models import (
    MAX_LABEL,
    MAX_NOTE,
    REVIEW,
    Item,
    Judgement,
    criteria_of,
    items_of,
    numbered,
)
from filtering.results.ballots import RecordView, StageView, may_vote
from filtering.results.finding_records import Records, highlighted
from filtering.views.duplicates import record_context

PAGES = {Stage.ABSTRACT: "filtering:screen", Stage.FULL_TEXT: "filtering:full-texts"}
WAITING = {Stage.ABSTRACT: Standing.TO_SCREEN, Stage.FULL_TEXT: Standing.TO_ASSESS}
KEYS = dict(zip(Choice, "imen", strict=True))
MAX_TAGS_LENGTH, CONFLICTS_A_PAGE = 300, 10


class BallotForm(forms.Form):
    """Its buttons send a `choice`, or a `reason`, which excludes."""

    template_name = "review/remarks.html"

    choice = forms.ChoiceField(required=False)
    reason = forms.CharField(required=False, max_length=MAX_LABEL)
    note = ParagraphsField(required=False, max_length=MAX_NOTE, widget=forms.Textarea({"rows": 2}))
    tags = forms.CharField(label="Tags, between commas", required=False, max_length=MAX_TAGS_LENGTH)
    study_name = forms.CharField(
        label="Study",
        required=False,
        max_length=MAX_LABEL,
        help_text="Only if a study has several reports: give each of them the same name.",
    )

    def __init__(
        self,
        item: Item,
        stage: Stage,
        data: Plain | None = None,
        *,
        last: Judgement | None = None,
        settles: bool = False,
    ) -> None:
        initial = {**Said.of(last)._asdict(), "tags": ", ".join(last.tags)} if last else {}
        ids = f"{'settle' if settles else 'vote'}-{item.number}-{stage.value}-%s"
        super().__init__(data, auto_id=ids, initial=initial)
        self.item, self.stage, self.settles, self.last = item, stage, settles, last
        self.fields["choice"].choices = [(each, each) for each in CHOICES[stage]]  # type: ignore[attr-defined]
        if stage is Stage.ABSTRACT:
            del self.fields["study_name"]

    def buttons(self) -> list[tuple[Choice, str]]:
        """A full text is excluded by one of the reasons, and a settlement is no maybe."""
        left_out = (
            Choice.EXCLUDE if self.stage is Stage.FULL_TEXT else self.settles and Choice.MAYBE
        )
        return [(each, KEYS[each]) for each in CHOICES[self.stage] if each != left_out]

    def clean(self) -> None:
        """A reason that has just left the list is still what they meant."""
        if self.cleaned_data.get("reason"):
            self.cleaned_data["choice"] = Choice.EXCLUDE
        elif "later" in self.data:
            raise forms.ValidationError(
                "A note is saved with a decision. Decide, or clear the note to put the record off."
            )
        elif self.cleaned_data.get("choice") not in dict(self.buttons()):
            raise forms.ValidationError(
                "Choose a decision. To exclude a full text, choose a reason."
            )

    def said(self) -> Said:
        values = self.cleaned_data
        tags = dict.fromkeys(" ".join(each.split()) for each in values["tags"].split(","))
        choice, name = Choice(values["choice"]), values.get("study_name", "")
        remarks = values["note"], tuple(filter(None, tags)), name
        return Said(choice, values["reason"], self.settles, *remarks)


def reader_of(request: HttpRequest, study: Study) -> int | None:
    """See `may_vote`."""
    if not study.can_edit or study.is_draft:
        return None
    person = reviewing.member(study, user_of(request))
    return person.number if person else 0


def shown(item: Item) -> Plain:
    """A record as it is read."""
    setup = item.study.filtering
    title, text = (
        highlighted(each, setup) for each in (item.title or f"Item {item.number}", item.text)
    )
    return {"item": item, "title": title, "text": text, "link": item.citation.link}


def _screen(
    request: HttpRequest, study: Study, stage: Stage, form: BallotForm | None = None
) -> HttpResponse:
    user, is_open = user_of(request), study.state == Study.State.OPEN
    if form is None and is_open and (item := reviewing.next_record(study, user, stage)):
        form = BallotForm(item, stage)
    own = Judgement.objects.filter(stage=stage, settles=False).select_related("item")
    person = reviewing.member(study, user)
    summary = StoredResults.of_this_engine().filter(study=study).values_list("summary").first()
    context = {
        "study": study,
        "stage": stage,
        "tab": PAGES[stage],
        "form": form,
        "record": shown(form.item) if form else None,
        "criteria": criteria_of(study),
        "last": person and own.filter(answer__study=study, answer__seq=person.last_seq).first(),
        "waiting": summary[0]["counts"][WAITING[stage]] if summary else None,
    }
    return render(request, "review/screen.html", context)


@study_view(see=Role.EDITOR, kind=REVIEW, any_time=True)
@require_safe
def screen(request: HttpRequest, study: Study) -> HttpResponse:
    return _screen(request, study, Stage.ABSTRACT)


@study_view(see=Role.EDITOR, kind=REVIEW, any_time=True)
@require_safe
def full_texts(request: HttpRequest, study: Study) -> HttpResponse:
    return _screen(request, study, Stage.FULL_TEXT)


@study_view(kind=REVIEW, any_time=True)
@require_POST
def judge(request: HttpRequest, study: Study) -> HttpResponse:
    if (number := number_in(request.POST.get("stage"))) not in PAGES:
        raise Http404
    item, stage, user = chosen(request, numbered(study), "id"), Stage(number), user_of(request)
    item.study, otherwise = study, reverse(PAGES[stage], args=[study.slug])
    has_remarks = any(request.POST.get(name, "").strip() for name in reviewing.REMARKS)
    if "later" in request.POST and not study.is_draft and not has_remarks:
        reviewing.put_off(item, user, stage)
        return redirect(otherwise)
    form = BallotForm(item, stage, request.POST, settles="settles" in request.POST)
    if not form.is_valid():
        return _screen(request, study, stage, form)
    with reporting(request, f"Settled record {item.number}." if form.settles else ""):
        if form.settles:
            fresh = if_unchanged(request, study, lambda: _facts(item, stage))
            fresh.apply(reviewing.judge, item, user, stage, form.said())
        elif reviewing.judge(
            item, user, stage, form.said(), keep_remarks="screening" in request.POST
        ):
            messages.success(request, f"Your vote on record {item.number} is changed.")
    # A vote that came back with errors has this page's own address, which takes only a POST.
    goes_on = {"screening", "revisit"} & request.POST.keys()
    return redirect(otherwise) if goes_on else back(request, otherwise)


def _facts(item: Item, stage: Stage) -> dict[str, str]:
    """What a settlement rests on."""
    latest = {
        "Settled as" if row.settles else row.answer.participant.reviewer.name: row
        for row in reviewing.judgements_on(item).filter(stage=stage)
    }
    said = (f"{who}: {row.choice} {row.reason}".strip() for who, row in latest.items())
    return {"Votes": "; ".join(said)}


def _with_forms(record: RecordView, view: StageView, may_settle: bool) -> dict[str, Any]:
    item, stage = record.item, view.stage
    found: dict[str, Any] = {"view": view}
    if view.may_vote:
        found["vote_form"] = BallotForm(item, stage, last=view.own)
    if may_settle and (view.is_conflict or view.settlement):
        found["settle_form"] = BallotForm(item, stage, last=view.settlement, settles=True)
        found["facts"] = _facts(item, stage)
    return found


@study_view(kind=REVIEW)
@require_safe
def paper(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    item, reader = get_object_or_404(numbered(study), number=number), reader_of(request, study)
    context = {"study": study, "item": item, "record": shown(item), **record_context(study, item)}
    if not item.is_withdrawn:
        record = RecordView(item, stored_results(study), reader)
        stages = [
            _with_forms(record, each, may_vote(study, reader)) for each in reversed(record.stages)
        ]
        for each in stages:
            each["is_revisit"] = each["view"].stage == number_in(request.GET.get("revisit"))
        context.update(standing=record, stages=stages, criteria=criteria_of(study))
    return render(request, "review/paper.html", context)


@study_view(kind=REVIEW)
@require_safe
def conflicts(request: HttpRequest, study: Study) -> HttpResponse:
    results, reader = stored_results(study), reader_of(request, study)
    kinds = Standing.CONFLICT, Standing.FULL_TEXT_CONFLICT
    numbers = Records(study, results, reader).standing_so(*kinds) if results else []
    page, listed = page_of(request, numbers, CONFLICTS_A_PAGE), []
    may_settle = may_vote(study, reader)
    for item in items_of(study).filter(number__in=list(page)):
        record = RecordView(item, results, reader)
        if (view := record.stages[-1]).is_conflict:
            listed.append({"record": shown(item), **_with_forms(record, view, may_settle)})
    context = {"study": study, "page": page, "conflicts": listed, "criteria": criteria_of(study)}
    return render(request, "review/conflicts.html", context)
