"""The report's table of who took part."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import fmean, stdev
from typing import NamedTuple

from django.db.models import Exists, OuterRef

from crowdsite.analysis import Results
from crowdsite.phrasing import percent
from crowdsite.studies.models import Study
from crowdsite.studies.participants import groups, variables
from crowdsite.studies.participants.questionnaire import Type
from crowdsite.studies.participants.variables import Level, Missing, Value, Variable
from crowdsite.studies.results import counting

FEWEST = 5
"""No count on a shared page is from one to four, or leaves so many when taken from another."""
MOST_COLUMNS, MOST_VALUES = 6, 20
"""Of groups side by side, and of a link parameter's values."""
REST = "Any other answer, or none"

Row = tuple[str, Sequence[str]]
Said = Sequence[Sequence[Value]]
"""One variable's values in each column. The first has everyone's."""


class Sample(NamedTuple):
    columns: Sequence[tuple[str, int]]
    """Each with its number of people."""
    sections: Sequence[tuple[str, Sequence[Row]]]


def describe(study: Study, results: Results, *, public: bool) -> Sample | None:
    """Of the people who answered and are not excluded. Outsiders get no columns for groups."""
    answered = Exists(counting.logged(study).filter(participant=OuterRef("pk")))
    described = [each for each in variables.variables(study) if _is_described(each)]
    people = study.participants.filter(answered, left_out=False) if described else ()
    said = {
        person.number: variables.values(study, person)
        for person in people
        if not counting.is_screened_out(results, person)
    }
    if len(said) < (FEWEST if public else 1):
        return None
    columns = [("All", list(said)), *([] if public else _by_group(study, list(said)))]
    sections = []
    for heading, own in groupby(described, _heading):
        rows: list[Row] = []
        for each in own:
            values = [[said[number][each.name] for number in numbers] for _, numbers in columns]
            rows += _rows(each, values, public)
        sections += [(heading[1], rows)] if rows else []
    return Sample([(name, len(numbers)) for name, numbers in columns], sections)


def _is_described(variable: Variable) -> bool:
    """Not a free text, and of a Likert block only the score."""
    return variable.question is None or variable.level in (Level.NOMINAL, Level.SCALE)


def _heading(variable: Variable) -> tuple[str, str]:
    if (question := variable.question) and question.type == Type.SEVERAL:
        return question.name, f"{question.text} [several possible]"
    return variable.name, variable.label


def _by_group(study: Study, numbers: Sequence[int]) -> list[tuple[str, list[int]]]:
    named = (each for each in groups.groupings(study) if each.name == study.compare_by)
    members = groups.members(study, grouping) if (grouping := next(named, None)) else {}
    names = sorted({members[number] for number in numbers if number in members})
    shown = names if 1 < len(names) <= MOST_COLUMNS else ()
    return [(name, [each for each in numbers if members.get(each) == name]) for name in shown]


def _rows(variable: Variable, said: Said, public: bool) -> Iterator[Row]:
    question, everyone = variable.question, said[0]
    if question and question.type == Type.SEVERAL:
        chosen = everyone.count(1)
        if not public or (chosen >= FEWEST and not _is_few(len(everyone) - chosen)):
            yield _share(question.parts[variable.name], said, {1})
        is_last = variable.name == list(question.parts)[-1]
        if is_last and not public and set(Missing).intersection(everyone):
            yield _share("No answer", said, set(Missing))
    elif variable.level is Level.SCALE:
        yield from _numbers(said, public)
    else:
        yield from _categories(variable, said, public)


def _categories(variable: Variable, said: Said, public: bool) -> Iterator[Row]:
    said = [[groups.tidied(x) if isinstance(x, str) else x for x in values] for values in said]
    sizes = Counter(said[0])
    texts = [value for value, _ in sizes.most_common() if isinstance(value, str)][:MOST_VALUES]
    labels: dict[Value, str] = {text: text for text in sorted(texts)}
    labels.update(variable.labels.items())
    labels.update({each: each.value.capitalize() for each in Missing if sizes[each]})
    if public:  # Empty ones go too, or they would tell which the rest are in.
        labels = {value: label for value, label in labels.items() if sizes[value] >= FEWEST}
        if _is_few(sizes.total() - sum(sizes[value] for value in labels)):
            del labels[min(labels, key=sizes.__getitem__)]
    for value, label in labels.items():
        yield _share(label, said, {value})
    if (rest := sizes.keys() - labels.keys()) and labels:
        yield _share(REST, said, rest)


def _numbers(said: Said, public: bool) -> Iterator[Row]:
    columns = [[x for x in values if isinstance(x, int | float)] for values in said]
    given, lacking = columns[0], len(said[0]) - len(columns[0])
    # A mean would count the few who differ from all the others.
    differing = len(given) - max(Counter(given).values(), default=0)
    if public and (len(given) < FEWEST or _is_few(differing)):
        return
    yield "Mean (SD)", [_mean(each) for each in columns]
    if not public:
        yield "Range", [f"{min(x):,.6g} to {max(x):,.6g}" if x else "–" for x in columns]
    if lacking >= (FEWEST if public else 1):
        yield _share("No answer", said, set(Missing))


def _mean(numbers: Sequence[float]) -> str:
    if len(numbers) < 2:
        return f"{numbers[0]:,.2f}" if numbers else "–"
    return f"{fmean(numbers):,.2f} ({stdev(numbers):,.2f})"


def _share(label: str, said: Said, wanted: set[Value]) -> Row:
    counts = ((sum(value in wanted for value in values), len(values)) for values in said)
    return label, [f"{part:,} ({percent(part / whole)})" for part, whole in counts]


def _is_few(people: int) -> bool:
    return 0 < people < FEWEST
