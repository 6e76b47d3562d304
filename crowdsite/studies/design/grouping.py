"""A study's link parameters, its quotas and the grouping that it compares, and variables' names."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from crowdsite.files.errors import BadField
from crowdsite.studies import kinds
from crowdsite.studies.design.fields import LinesField
from crowdsite.studies.design.validation import Place, as_table
from crowdsite.studies.kinds.design import SettingsForm
from crowdsite.studies.models import Study
from crowdsite.studies.participants import groups, platforms, questionnaire, variables
from crowdsite.studies.participants.questionnaire import Type
from crowdsite.studies.participants.variables import Variable

MAX_VARIABLES = 500
MAX_PLACES = 10**6
MAX_QUOTAS = 500
NAME = re.compile(r"[a-z]([a-z0-9_]{0,17}[a-z0-9])?")
KEYWORDS = re.compile(
    r"all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with"  # SPSS
    r"|byte|double|float|if|in|int|long|str\d+|strl|using"  # Stata
    r"|break|else|for|function|next|repeat|while"  # R
)
OWN_COLUMNS = re.compile(
    r"participant|cohort|route|consent_version|consent_time|exit|answers|seconds|checks"
    r"|checks_passed|left_out|screened_out|simulated|skipped"
)


def checked_name(typed: str) -> str:
    name = typed.lower()
    if not NAME.fullmatch(name):
        raise ValidationError(
            f"“{typed[:40]}” will not do as a name. Use at most 19 characters: the letters a to z, "
            "digits and underscores. Start with a letter, and do not end with an underscore."
        )
    if KEYWORDS.fullmatch(name):
        raise ValidationError(f"SPSS, Stata or R has its own use for “{name}”. Choose another.")
    if OWN_COLUMNS.fullmatch(name):
        raise ValidationError(f"The data has a column “{name}” already. Choose another name.")
    return name


def fault_in_names(study: Study) -> str:
    names = [each.name for each in variables.variables(study)]
    if len(names) > MAX_VARIABLES:
        return f"That makes {len(names):,} variables, and the limit is {MAX_VARIABLES}."
    names += [each.name for each in questionnaire.of(study) if each.type == Type.SEVERAL]
    twice = [name for name, times in Counter(names).items() if times > 1]
    return f"Two variables would be named {twice[0]}." if twice else ""


def one_of(options: Sequence[str], typed: str) -> str:
    """The option that is meant, whatever its case and spacing."""
    alike = [each for each in options if groups.tidied(each) == groups.tidied(typed)]
    if not alike:
        raise ValidationError(f"“{typed[:80]}” is not one of the options.")
    return typed if typed in alike else alike[0]


def checked_quotas(study: Study, table: object) -> dict[str, dict[str, int]]:
    known, found = groups.known_on_entry(study), {}
    for name, limits in as_table(table, known, Place.of("quotas", "quotas")).items():
        try:
            if not isinstance(limits, dict):
                raise ValidationError("Give each group its number of places.")
            found[name] = _limits(known[name], list(limits.items()))
        except ValidationError as error:
            raise BadField(f"quotas.{name}", f"quotas, {name}: {error.messages[0]}") from error
    return {name: limits for name, limits in found.items() if limits}


def _limits(variable: Variable, pairs: Sequence[tuple[str, object]]) -> dict[str, int]:
    if len(pairs) > MAX_QUOTAS:
        raise ValidationError(f"Give at most {MAX_QUOTAS} groups.")
    options, limits = [each[: groups.MAX_NAME] for each in variable.labels.values()], {}
    for typed, places in pairs:
        if not groups.tidied(typed) or type(places) is not int or not 0 <= places <= MAX_PLACES:
            raise ValidationError(f"Give each group 0 to {MAX_PLACES:,} places, as in: women = 50")
        group = one_of(options, typed) if options else groups.tidied(typed)
        if group in limits:
            raise ValidationError(f"“{group}” is there twice.")
        limits[group] = places
    return limits


class GroupsForm(SettingsForm):
    locked = ("compare_by",)
    parameters = LinesField(
        max_lines=20,
        max_line=40,
        rows=2,
        label="Link parameters to store, one to a line",
        help_text=(
            "With arm here, someone whose link ends in ?arm=control is stored as control. "
            "Once saved, it can be chosen below."
        ),
    )
    compare_by = forms.ChoiceField(
        label="Groups to compare",
        required=False,
        help_text="Name them now, and questions are spent on the rules that may differ.",
    )

    class Meta:
        model = Study
        fields = ["parameters", "compare_by"]

    def __init__(self, study: Study, data: Mapping[str, Any] | None) -> None:
        super().__init__(study, data)
        self.known = groups.known_on_entry(study)
        choices = [(name, _short(each)) for name, each in self.known.items()]
        self.fields["compare_by"].choices = [("", "None"), *choices]  # type: ignore[attr-defined]
        if not kinds.of(study).compares_groups:
            del self.fields["compare_by"]
        for name, variable in self.known.items():
            example = next(iter(variable.labels.values()), "control")
            self.fields[f"quota_{name}"] = LinesField(
                max_lines=MAX_QUOTAS,
                max_line=1100,
                rows=2,
                label=f"Quotas for {_short(variable)}",
                help_text=f"A line for each group with a limit, such as: {example[:40]} = 50",
                initial=[f"{group} = {n}" for group, n in study.quotas.get(name, {}).items()],
            )
        # Text is seldom used for quotas, and a list to tick has a box for each of its options.
        self.advanced = [
            f"quota_{name}"
            for name, each in self.known.items()
            if each.question and each.question.type != Type.CHOICE and name not in study.quotas
        ]

    def clean_parameters(self) -> list[str]:
        names = list(dict.fromkeys(map(checked_name, self.cleaned_data["parameters"])))
        if ids := platforms.id_names(self.study).intersection(names) - set(self.study.parameters):
            raise ValidationError(f"{min(ids)} is a platform’s id. Those are kept apart.")
        gone = [name for name in self.study.parameters if name not in names]
        if gone and not self.study.is_draft:
            raise ValidationError(f"{gone[0]} cannot be removed after the launch.")
        if fault := fault_in_names(Study(questionnaire=self.study.questionnaire, parameters=names)):
            raise ValidationError(fault)
        return names

    def clean(self) -> None:
        data = self.cleaned_data
        quotas: dict[str, dict[str, int]] = {}
        staying = data.get("parameters", self.study.parameters)
        for name, variable in self.known.items():
            lines = [line.rpartition("=") for line in data.get(f"quota_{name}", [])]
            pairs = [(group.strip(), _number(places.strip())) for group, _, places in lines]
            try:
                quotas |= {name: _limits(variable, pairs)} if pairs else {}
            except ValidationError as error:
                self.add_error(f"quota_{name}", error)
            is_used = pairs or data.get("compare_by") == name
            if variable.question is None and name not in staying and is_used:
                self.add_error("parameters", f"{name} is still used below.")
        if not self.errors:
            self.study.quotas = quotas

    def store(self) -> None:
        self.study.save(update_fields=["parameters", "compare_by", "quotas"])


def _number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 10 else None


def _short(variable: Variable) -> str:
    label = variable.label if len(variable.label) <= 70 else f"{variable.label[:69]}…"
    return f"{variable.name}: {label}" if variable.question else f"{variable.name}, from the link"
