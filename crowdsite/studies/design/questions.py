"""Building the questions around a study. The same form checks the page and the study file."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from itertools import count
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadField, BadInput
from crowdsite.studies.design import grouping
from crowdsite.studies.design.fields import LinesField
from crowdsite.studies.design.validation import as_table, at, entries, fault_at, validated
from crowdsite.studies.log.ledger import log_change, rewording
from crowdsite.studies.models import Participant, Study
from crowdsite.studies.participants import groups, questionnaire, variables
from crowdsite.studies.participants.questionnaire import Question, Type, When

MAX_QUESTIONS = 100
MAX_TEXT = 1000
MAX_POINTS = 11
LARGEST = 10**12
TYPES = {
    Type.CHOICE: "One choice",
    Type.SEVERAL: "Several choices",
    Type.NUMBER: "Number",
    Type.TEXT: "Text",
    Type.LIKERT: "Likert block",
}
OWN_FIELDS = {
    Type.CHOICE: ("options", "not_applicable", "eligible"),
    Type.SEVERAL: ("options", "eligible"),
    Type.NUMBER: ("min", "max", "decimals", "eligible_min", "eligible_max"),
    Type.TEXT: (),
    Type.LIKERT: ("items", "options", "reversed", "score", "first_code", "not_applicable"),
}
LOCKED = ("name", "text", "when", "options", "items", "first_code")
"""What stored replies rest on. A score is worked out afresh, so its rule can still be put right."""
AGREEMENT = ["Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree"]
_bound = partial(forms.FloatField, required=False, min_value=-LARGEST, max_value=LARGEST)


class QuestionForm(forms.Form):
    text = forms.CharField(label="Question", max_length=MAX_TEXT)
    items = LinesField(max_lines=100, max_line=MAX_TEXT, rows=6, label="Items, one to a line")
    options = LinesField(max_lines=500, max_line=MAX_TEXT, rows=5, label="Options, one to a line")
    reversed = forms.RegexField(
        r"^[0-9, ]*$",
        label="Reversed items",
        required=False,
        max_length=500,
        help_text="Their numbers, such as 2, 4. They are turned round for the score only.",
        error_messages={"invalid": "Give the items’ numbers, such as 2, 4."},
    )
    score = forms.ChoiceField(
        choices=[("mean", "The mean of the items"), ("sum", "The sum of the items")],
        help_text="It needs 80% of the items. A missing one counts as the person’s own mean.",
    )
    first_code = forms.TypedChoiceField(
        label="The lowest point counts as", choices=[(1, "1"), (0, "0")], coerce=int
    )
    min = _bound(
        label="Lowest possible", help_text="Optional. They are asked to correct a lower one."
    )
    max = _bound(label="Highest possible")
    decimals = forms.BooleanField(label="Allow decimals", required=False)
    not_applicable = forms.BooleanField(label="Offer “Does not apply”", required=False)
    required = forms.BooleanField(label="A reply is required", required=False)
    when = forms.ChoiceField(
        label="Asked", choices=[(each.value, f"{each.capitalize()} the sitting") for each in When]
    )
    name = forms.CharField(
        label="Variable name",
        required=False,
        help_text="Its column in the data, such as age. If empty, it is given one.",
    )
    eligible = LinesField(
        max_lines=500,
        max_line=MAX_TEXT,
        rows=2,
        label="Eligible only if they choose",
        help_text="Optional. Options from above, one to a line. Any one of them lets a person in.",
    )
    eligible_min = _bound(label="Eligible from", help_text="Optional. Participants are not told.")
    eligible_max = _bound(label="Eligible up to")

    def __init__(self, study: Study, start: Question, data: Mapping[str, Any] | None) -> None:
        """`start` is the question as it is stored, or for a new one, one without a name."""
        initial = asdict(start) | {"reversed": ", ".join(map(str, start.reversed))}
        whole = {k: int(v) for k, v in initial.items() if isinstance(v, float) and v.is_integer()}
        super().__init__(data, initial=initial | whole)
        self.study, self.start = study, start
        shown = ("text", "required", "when", "name", *OWN_FIELDS[Type(start.type)])
        self.fields = {name: field for name, field in self.fields.items() if name in shown}
        for name, field in self.fields.items():
            field.disabled = name in LOCKED and bool(start.name) and not study.is_draft
        if start.type == Type.LIKERT:
            self.fields["text"].label = "Instruction"
            self.fields["options"].label = "Points of the scale, from the lowest"

    def clean_text(self) -> str:
        return " ".join(self.cleaned_data["text"].split())

    def clean_name(self) -> str:
        if name := self.cleaned_data["name"]:
            return grouping.checked_name(name)
        taken = {each.name for each in variables.variables(self.study)}
        taken |= {each.name for each in questionnaire.of(self.study)}
        return self.start.name or next(f"q{n}" for n in count(1) if f"q{n}" not in taken)

    def clean_options(self) -> list[str]:
        options: list[str] = self.cleaned_data["options"]
        if self.start.type == Type.LIKERT and not 2 <= len(options) <= MAX_POINTS:
            raise ValidationError(f"Give 2 to {MAX_POINTS} points.")
        if not options:
            raise ValidationError("Give the options.")
        if twice := [option for option, times in Counter(options).items() if times > 1]:
            raise ValidationError(f"“{twice[0]}” is there twice.")
        return options

    def clean_items(self) -> list[str]:
        if not self.cleaned_data["items"]:
            raise ValidationError("Give the items.")
        return list(self.cleaned_data["items"])

    def clean_reversed(self) -> list[int]:
        numbers = sorted(set(map(int, re.findall(r"\d+", self.cleaned_data["reversed"]))))
        items = self.cleaned_data.get("items")
        if items and (wrong := [n for n in numbers if not 1 <= n <= len(items)]):
            raise ValidationError(f"There is no item {wrong[0]}.")
        return numbers

    def clean_eligible(self) -> list[str]:
        options, lines = self.cleaned_data.get("options"), self.cleaned_data["eligible"]
        return [grouping.one_of(options, line) for line in lines] if options else []

    def clean(self) -> None:
        data = self.cleaned_data
        for low, high in (
            *(("min", "max"), ("eligible_min", "eligible_max")),
            *(("eligible_min", "max"), ("min", "eligible_max")),
        ):
            if None not in (data.get(low), data.get(high)) and data[low] > data[high]:
                self.add_error(high, f"This is below “{self[low].label}”.")
        if not self.errors and self.question().screens and data["when"] != When.BEFORE:
            self.add_error("when", "A question that decides who is eligible must come before.")

    def question(self) -> Question:
        """One that decides who is eligible is always required."""
        asked = Question(type=self.start.type, **self.cleaned_data)
        return replace(asked, required=asked.required or asked.screens)


def blank(type_: Type) -> Question:
    return Question("", "", type_.value, options=AGREEMENT if type_ == Type.LIKERT else [])


def eligibility(question: Question) -> str:
    """Who it lets in, in words."""
    bounds = (("from", question.eligible_min), ("up to", question.eligible_max))
    numbers = " ".join(f"{word} {bound:.15g}" for word, bound in bounds if bound is not None)
    return numbers or " or ".join(question.eligible)


def save(study: Study, start: Question, question: Question, by: str) -> None:
    with _changing(study) as questions:
        names = [each.name for each in questions]
        if not start.name:
            if question in questions:
                return
            questions.append(question)
        elif start.name not in names:
            raise BadInput("This question has been removed or renamed meanwhile.")
        else:
            old, questions[names.index(start.name)] = questions[names.index(start.name)], question
            changed = [key for key, value in asdict(question).items() if value != getattr(old, key)]
            if not changed:
                return
            if not study.is_draft and set(changed) & {"type", *LOCKED}:
                raise BadInput("This is locked since the launch, as stored replies depend on it.")
        rule = f" Eligible: {eligibility(question)}." * question.screens
        verb = "Changed" if start.name else "Added"
        log_change(study, by, f"{verb} the question {question.name}.{rule}")


def remove(study: Study, name: str, by: str) -> None:
    with _changing(study) as questions:
        if not study.is_draft:
            raise BadInput("A question cannot be removed after the launch.")
        if name in (each.name for each in questions):
            questions[:] = [each for each in questions if each.name != name]
            log_change(study, by, f"Removed the question {name}.")


def put_before(study: Study, name: str, other: str, by: str) -> None:
    with _changing(study) as questions:
        names = [each.name for each in questions]
        if name in names and other in names[: names.index(name)]:
            questions.insert(names.index(other), questions.pop(names.index(name)))
            log_change(study, by, f"Put the question {name} before {other}.")


@contextmanager
def _changing(study: Study) -> Iterator[list[Question]]:
    with rewording(study):
        study.refresh_from_db()
        yield (questions := questionnaire.of(study))
        study.questionnaire = [each.table() for each in questions]
        _check(study)
        known = groups.known_on_entry(study)
        if study.compare_by and study.compare_by not in known:
            raise BadInput(f"Groups are compared by {study.compare_by}. Change that first.")
        with at("Change the quotas under Groups first"):
            study.quotas = grouping.checked_quotas(study, study.quotas)
        study.save(update_fields=["questionnaire", "quotas"])
        if study.is_draft:
            study.participants.filter(cohort=Participant.Cohort.TEST).delete()


def _check(study: Study) -> None:
    if len(study.questionnaire) > MAX_QUESTIONS:
        raise BadInput(f"A study can have at most {MAX_QUESTIONS} such questions.")
    if fault := grouping.fault_in_names(study):
        raise BadField("name", fault)


def read(study: Study, document: Plain) -> None:
    """Put a study file's questions on the study, unsaved."""
    for place, entry in (
        *_background(document),
        *entries(document, "questionnaire", MAX_QUESTIONS),
    ):
        table = dict(as_table(entry, [*QuestionForm.base_fields, "type"], place))
        usual = (
            Type.LIKERT if "items" in table else Type.CHOICE if "options" in table else Type.TEXT
        )
        if (type_ := table.pop("type", usual)) not in list(Type):
            raise fault_at(place, "type", f"{place}, type: Choose from {', '.join(Type)}.")
        if isinstance(table.get("reversed"), list):
            table["reversed"] = ", ".join(map(str, table["reversed"]))
        form = validated(partial(QuestionForm, study, blank(Type(type_))), table, place)
        study.questionnaire = [*study.questionnaire, form.question().table()]
        with at(place):
            _check(study)


def _background(document: Plain) -> Iterator[tuple[str, Plain]]:
    """The short way: a question, then any options, as in "Age? | Under 30 | 30 or over"."""
    for number, (_, line) in enumerate(entries(document, "background", MAX_QUESTIONS), 1):
        if not isinstance(line, str):
            raise BadInput("background must be a list of texts.")
        text, *parts = (" ".join(part.split()) for part in line.split("|"))
        options = list(dict.fromkeys(filter(None, parts)))
        if line.strip():
            table = {"name": f"about_{number}", "text": text}
            yield f"background, line {number}", table | ({"options": options} if options else {})
