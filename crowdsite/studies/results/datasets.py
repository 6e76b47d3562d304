"""One row for each person, and one for each answer, coded for SPSS, Stata and R."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from django.db.models import Q, TextField
from django.db.models.functions import Cast

from crowdsite.analysis import Reason, Results
from crowdsite.files.datasets import (
    Dataset,
    Datum,
    Gap,
    Level,
    Type,
    Variable,
    codebook,
    count,
    flag,
    measure,
    named,
)
from crowdsite.studies import kinds
from crowdsite.studies.kinds.data import Turn
from crowdsite.studies.models import Lease, Participant, Study
from crowdsite.studies.participants import groups, variables
from crowdsite.studies.results import counting
from crowdsite.studies.results.exports import results_for

Purpose = Lease.Purpose
LARGEST_WHOLE = 2 * 10**9
"""Stata's whole numbers end a little above this."""
SKIPPED = "skipped"


class Codes(dict[str, int]):
    """Researchers' scripts rely on these numbers, so the enums below may grow only at the end."""

    def __init__(self, *values: str, first: int = 1) -> None:
        super().__init__((value, code) for code, value in enumerate(values, first))

    def variable(self, name: str, label: str, empty: str = "") -> Variable:
        meanings = {code: (x or empty).replace("_", " ").capitalize() for x, code in self.items()}
        return Variable(name, label, codes=meanings)


COHORTS = Codes(Participant.Cohort.MAIN, Participant.Cohort.CONFIRM)
ROUTES = Codes(*Study.Platform.values)
EXITS = Codes("", *Participant.Exit.values, first=0)
PURPOSES = Codes(*Purpose.values)
REASONS = Codes("", SKIPPED, *Reason, first=0)

WHO = (
    Variable("id", "Participant number", note="The same in every file and wave. No platform id."),
    flag("simulated", "Simulated: a program answered, and no person"),
    flag("in_sample", "In the sample: answered in the main study, and not excluded"),
    flag("left_out", "Excluded by the researchers, or for failed checks"),
    flag("careless", "Excluded by the screen for careless answers"),
    COHORTS.variable("cohort", "Main study or confirmation"),
)
SITTING = (
    ROUTES.variable("route", "How they came"),
    Variable("started", "When they gave consent (UTC)", Type.TIME, Level.SCALE),
    EXITS.variable("exit", "How their sitting ended", "did not reach the end"),
    count("n_answers", "Answers given", "In wave 1, with checks, and without those undone."),
    count("n_skipped", "Questions skipped", "In wave 1."),
    measure("duration", "Seconds that their answers took", "In wave 1."),
    count("n_checks", "Attention checks given", "In wave 1."),
    count("n_passed", "Attention checks passed", "In wave 1."),
)
TURN = (
    Variable("wave", "Wave", level=Level.ORDINAL),
    count("position", "Place among this person's rows in this wave"),
    count("answer", "Place in the study's log", "As in answers.csv."),
    flag("counted", "Counts in the results of its wave", "Keep these rows to get the study's own."),
    REASONS.variable("why_not", "Why it does not count", "it counts"),
    PURPOSES.variable("purpose", "What the question was for"),
)
TIMING = (
    flag("correct", "Right, where the right answer is known"),
    measure("seconds", "Seconds from question to answer"),
    Variable("asked", "When the question was given out (UTC)", Type.TIME, Level.SCALE),
)


class Column(NamedTuple):
    variable: Variable
    values: Sequence[Datum]
    """One for each person."""
    is_for_answers: bool = True


class Data:
    """Make it within a snapshot."""

    def __init__(self, study: Study) -> None:
        self.study, self.coding = study, kinds.of(study).coding(study)
        self.participants = list(study.participants.filter(number__gt=0).order_by("number"))
        rows = Participant.in_any_wave.filter(study=study, wave__gt=1)
        self.returned = {(each.number, each.wave): each for each in rows}
        self.waves = list(study.waves.all())
        self.of_waves = [each for wave in self.waves for each in _of_wave(wave.number)]
        ours = (*WHO, *SITTING, *TURN, *TIMING, *self.of_waves)
        taken = (each.name for each in (*ours, *self.coding.of_answer, *self.coding.of_person))
        columns = list(_background(study, self.participants))
        renamed = zip(named((each.variable for each in columns), taken), columns, strict=True)
        self.background = [column._replace(variable=variable) for variable, column in renamed]

    def people(self) -> Dataset:
        def rows() -> Iterator[Sequence[Datum]]:
            for place, person, turns, who in self._each_person(results_for(self.study)):
                yield (
                    *who,
                    *_sitting(person, [turn for turn in turns if turn.wave == 1]),
                    *(column.values[place] for column in self.background),
                    *self._in_waves(person, turns),
                    *self.coding.person(turns),
                )

        background = (column.variable for column in self.background)
        found = (*WHO, *SITTING, *background, *self.of_waves, *self.coding.of_person)
        return Dataset(self._title("people"), found, rows())

    def answers(self) -> Dataset:
        background = [column for column in self.background if column.is_for_answers]

        def rows() -> Iterator[Sequence[Datum]]:
            counts = counting.Counting(results := results_for(self.study))
            for place, person, turns, who in self._each_person(results):
                theirs = [column.values[place] for column in background]
                positions = Counter[int]()
                for turn, (said, reason) in zip(turns, self.coding.answers(turns), strict=True):
                    positions[turn.wave] += 1
                    if turn.seq is None:
                        why = SKIPPED
                    elif turn.purpose == Purpose.WAVE and not turn.undone:
                        why = self._why_out(results, person, turn.wave) or reason
                    else:
                        why = counts.why_not(turn.seq, turn.purpose, bool(turn.undone))
                    yield (
                        *who,
                        *(turn.wave, positions[turn.wave], turn.seq or Gap.SKIPPED),
                        *(int(not why), REASONS[why], PURPOSES[turn.purpose]),
                        *said,
                        Gap.NOT_APPLICABLE if turn.correct is None else int(turn.correct),
                        Gap.SKIPPED if turn.seconds is None else round(turn.seconds, 3),
                        turn.asked[:19],
                        *theirs,
                    )

        found = (*WHO, *TURN, *self.coding.of_answer, *TIMING, *(c.variable for c in background))
        return Dataset(self._title("answers"), found, rows())

    def codebook(self) -> Iterator[bytes]:
        return codebook({"people": self.people(), "answers": self.answers()})

    def _title(self, rows: str) -> str:
        return f"{'SIMULATED: ' * self.study.simulated}{self.study.title} ({rows})"

    def _each_person(
        self, results: Results
    ) -> Iterator[tuple[int, Participant, list[Turn], Sequence[Datum]]]:
        """With their place, their turns, and their values of `WHO`."""
        by_person = groupby(self._turns(), attrgetter("person"))
        number, upcoming = next(by_person, (0, iter(())))
        for place, person in enumerate(self.participants):
            turns = []
            if number == person.number:
                turns = list(upcoming)
                number, upcoming = next(by_person, (0, iter(())))
            careless = counting.is_screened_out(results, person)
            answered = any(turn.stands and turn.purpose == Purpose.QUESTION for turn in turns)
            in_sample = answered and not (person.left_out or careless)
            flags = map(int, (self.study.simulated, in_sample, person.left_out, careless))
            yield place, person, turns, (person.number, *flags, COHORTS[person.cohort])

    def _turns(self) -> Iterator[Turn]:
        last = self.study.exported_up_to
        answered = Q(answer__seq__lte=last) if last is not None else Q(answer__isnull=False)
        leases = self.study.leases.filter(
            answered | Q(outcome=Lease.Outcome.SKIPPED), participant__number__gt=0
        )
        rows = leases.order_by("participant__number", "participant__wave", "turn", "pk")
        own = len(Turn._fields) - 1
        for row in rows.values_list(
            *("participant__number", "participant__wave", "purpose", "question"),
            Cast("issued", TextField()),  # Making objects of them would take most of the time.
            *(f"answer__{name}" for name in ("seq", "undone", "correct", "seconds")),
            *self.coding.FIELDS,
        ).iterator():
            yield Turn._make((*row[:own], row[own:]))

    def _why_out(self, results: Results, person: Participant, wave: int) -> str:
        if person.left_out or self.returned[person.number, wave].left_out:
            return Reason.LEFT_OUT
        return Reason.CARELESS if counting.is_screened_out(results, person) else ""

    def _in_waves(self, person: Participant, turns: Sequence[Turn]) -> Iterator[Datum]:
        for wave in self.waves:
            if (row := self.returned.get((person.number, wave.number))) is None:
                yield from (0, Gap.NOT_ASKED, Gap.NOT_ASKED, Gap.NOT_ASKED)
            else:
                given = sum(turn.stands and turn.wave == wave.number for turn in turns)
                yield from (1, int(row.left_out), EXITS[row.exit], given)


def _of_wave(number: int) -> Iterator[Variable]:
    yield flag(f"came_w{number}", f"Came to wave {number}")
    yield flag(
        f"left_out_w{number}",
        f"Excluded from wave {number} alone",
        "Their answers of that wave are still in this row. Drop them to get the study's results.",
    )
    yield EXITS.variable(f"exit_w{number}", f"How wave {number} ended", "did not reach the end")
    yield count(f"n_answers_w{number}", f"Answers given in wave {number}")


def _sitting(person: Participant, turns: Sequence[Turn]) -> Iterable[Datum]:
    given = [turn for turn in turns if turn.stands]
    checks = [bool(turn.correct) for turn in given if turn.purpose == Purpose.ATTENTION]
    return (
        *(ROUTES[person.route], f"{person.consented:%Y-%m-%d %H:%M:%S}", EXITS[person.exit]),
        *(len(given), sum(turn.seq is None for turn in turns)),
        *(round(sum(turn.seconds or 0.0 for turn in given), 1), len(checks), sum(checks)),
    )


def _background(study: Study, people: Sequence[Participant]) -> Iterator[Column]:
    said = [variables.values(study, person) for person in people]
    for each in variables.variables(study):
        own = (theirs[each.name] for theirs in said)
        values = [Gap[x.name] if isinstance(x, variables.Missing) else x for x in own]
        if each.question is None:
            yield _parameter(Variable(each.name, each.label), values)
        elif each.level is variables.Level.TEXT:
            yield from _text(Variable(each.name, each.label, Type.TEXT), values)
        else:
            numbers = [x for x in values if isinstance(x, int | float)]
            is_whole = all(x == int(x) and abs(x) < LARGEST_WHOLE for x in numbers)
            stored, lowest = Type.WHOLE if is_whole else Type.DECIMAL, min(numbers, default=0)
            level = Level(each.level.value)
            variable = Variable(each.name, each.label, stored, level, each.labels, lowest=lowest)
            yield Column(variable, values)


def _parameter(variable: Variable, values: Sequence[Datum]) -> Column:
    """A code for each of the study's own groups, so that Control and control are one arm."""
    values = [groups.tidied(x) if isinstance(x, str) else x for x in values]
    codes = Codes(*sorted({x for x in values if isinstance(x, str)}))
    note = "Its values are numbered in alphabetical order, so a new one can move the codes."
    variable = replace(variable, codes={code: x for x, code in codes.items()}, note=note)
    return Column(variable, [codes[x] if isinstance(x, str) else x for x in values])


def _text(variable: Variable, values: Sequence[Datum]) -> Iterator[Column]:
    """A text has no room for a missing code, so a second variable says why it is empty."""
    given = Variable(f"{variable.name}_given", f"{variable.label} [given]", codes={1: "Answered"})
    yield Column(variable, [x if isinstance(x, str) else "" for x in values], False)
    yield Column(given, [x if isinstance(x, Gap) else 1 for x in values], False)
