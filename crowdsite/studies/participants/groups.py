"""The ways in which a study's people can be put into groups, and who is in which."""

import unicodedata
from collections.abc import Mapping
from statistics import median
from typing import NamedTuple

from crowdsite.analysis import Plain
from crowdsite.studies.models import Participant, Study
from crowdsite.studies.participants import variables
from crowdsite.studies.participants.variables import Level, Missing, Value, Variable

MAX_NAME = 200
AT_THE_MEDIAN = (Level.SCALE, Level.ORDINAL)


class Grouping(NamedTuple):
    name: str
    label: str


def groupings(study: Study) -> list[Grouping]:
    return [Grouping(each.name, each.label) for each in variables.variables(study)]


def known_on_entry(study: Study) -> dict[str, Variable]:
    """Those that can steer or have quotas: known before the sitting, whoever else takes part."""
    found = variables.variables(study)
    return {v.name: v for v in found if v.is_known_before and v.level not in AT_THE_MEDIAN}


def members(study: Study, grouping: Grouping) -> dict[int, str]:
    """By participant number, the name of their group. Whoever has none is left out."""
    variable = next(each for each in variables.variables(study) if each.name == grouping.name)
    people = study.participants.filter(number__gt=0, has_place=True)
    rows = people.values_list("number", "background", "afterwards", "parameters").iterator()
    values = {
        number: value_of(variable, (before or {}) | (after or {}), parameters)
        for number, before, after, parameters in rows
    }
    if variable.level not in AT_THE_MEDIAN:
        named = ((number, group_of(variable, value)) for number, value in values.items())
        return {number: group for number, group in named if group}
    sample = people.filter(cohort=Participant.Cohort.MAIN, left_out=False)
    numbers = {n: value for n, value in values.items() if isinstance(value, int | float)}
    return _halves(numbers, set(sample.values_list("number", flat=True)))


def value_of(variable: Variable, replies: Plain, parameters: Plain) -> Value:
    if variable.question is None:
        return str(parameters[variable.name]) if variable.name in parameters else Missing.NOT_ASKED
    return variables.values_of(variable.question, replies)[variable.name]


def group_of(variable: Variable, value: Value) -> str:
    """For one that is not split at the median. Empty for no group."""
    if isinstance(value, Missing):
        return ""
    return (variable.labels[int(value)] if variable.labels else tidied(str(value)))[:MAX_NAME]


def tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def _halves(values: Mapping[int, float], sample: set[int]) -> dict[int, str]:
    """Those at the sample's median join the side that leaves the two nearer in size."""
    if not (counted := [value for number, value in values.items() if number in sample]):
        return {}
    middle = median(counted)
    cut = f"{middle:.10g}"
    if sum(value < middle for value in counted) > sum(value > middle for value in counted):
        return {n: f"under {cut}" if v < middle else f"{cut} or more" for n, v in values.items()}
    return {n: f"over {cut}" if v > middle else f"{cut} or less" for n, v in values.items()}
