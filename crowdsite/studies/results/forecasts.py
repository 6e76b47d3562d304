"""What a study will cost: rehearsed before launch, and forecast from its answers after."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from django.forms import IntegerField

from crowdsite.analysis import Plain
from crowdsite.engine.scores import Point
from crowdsite.phrasing import percent
from crowdsite.simulator import Progress
from crowdsite.studies import kinds
from crowdsite.studies.kinds.results import Chart
from crowdsite.studies.log.ledger import locked
from crowdsite.studies.models import Job, Ledger, Study
from crowdsite.studies.workers import jobs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REHEARSAL, FORECAST = "rehearsal", "forecast"
FEWEST_ANSWERS = 50
"""Fewer say less about the cost than a rehearsal does."""
GROWTH = 1.1
"""A forecast is renewed when the log has grown by a tenth. Fewer answers hardly move it."""


@dataclass(frozen=True)
class Price:
    """What so many answers to the engine's questions take, with the attention checks among them."""

    study: Study
    useful: float

    @property
    def answers(self) -> int:
        return self.study.sitting.with_checks(self.useful)

    @property
    def people(self) -> int:
        return self.study.sitting.people(self.answers)

    @property
    def cost(self) -> Decimal | None:
        """Practice is paid too. A team has it once, which is too little to count."""
        study = self.study
        if not study.cost_per_answer:
            return None
        is_team = study.platform == Study.Platform.TEAM
        practice = 0 if is_team else kinds.of(study).questions.practice_length(study)
        paid = replace(study.sitting, practice=practice).with_practice(self.answers)
        return study.cost_per_answer * paid


def guess(label: str, usual: int, low: int, high: int) -> IntegerField:
    """The field for one of a rehearsal's assumptions."""
    initial = min(max(usual, low), high)
    return IntegerField(label=label, initial=initial, min_value=low, max_value=high)


def rehearse(study: Study, assumptions: Plain) -> None:
    with locked(study) as ledger:
        study.jobs.filter(name=REHEARSAL).delete()  # One that is under way stops at this.
        jobs.start(study, REHEARSAL, assumptions=assumptions, design_version=ledger.design_version)


@jobs.work(REHEARSAL)
def run_rehearsal(job: Job, progress: Progress) -> Plain:
    assert job.study is not None
    return kinds.of(job.study).planning.rehearse(job.study, job.arguments["assumptions"], progress)


def renew(study: Study, ledger: Ledger) -> None:
    """Order a forecast if the stored results have outgrown the last. Call it under the lock."""
    spent = ledger.spent - (ledger.last_seq - ledger.cursor)  # Those that the results have seen.
    if study.is_draft or spent < FEWEST_ANSWERS or not kinds.of(study).has_participants:
        return
    basis = {"epoch": ledger.epoch, "engine": ledger.engine}
    basis |= {"complete": ledger.complete, "stranded": ledger.wants_newcomers}
    if last := jobs.latest(study, FORECAST):
        growth, made = GROWTH if study.state == Study.State.OPEN else 1, last.arguments
        if not last.is_over or (spent <= growth * made["spent"] and basis.items() <= made.items()):
            return
        if last.state == Job.State.DONE:
            study.jobs.filter(name=FORECAST, pk__lt=last.pk).delete()
    jobs.start(study, FORECAST, spent=spent, **basis)


def newest(study: Study) -> Job | None:
    """The newest forecast that is ready."""
    return study.jobs.filter(name=FORECAST, state=Job.State.DONE).order_by("pk").last()


@jobs.work(FORECAST)
def run_forecast(job: Job, progress: Progress) -> Plain:
    assert job.study is not None
    forecast = kinds.of(job.study).planning.forecast(job.study)
    with locked(job.study) as ledger:
        jobs.finish(job, forecast)
        renew(job.study, ledger)  # The last answers may have come while this one was made.
    return forecast


def chart(study: Study, rehearsal: Plain) -> Chart:
    curves = {name: [Point(*each) for each in points] for name, points in rehearsal["curves"]}
    rows: list[Sequence[Any]] = []
    for name, points in curves.items():
        for point in points:
            price = Price(study, point.answers)
            cost = "–" if price.cost is None else f"{price.cost:,.2f}"
            quality = f"{percent(point.low)} to {percent(point.high)}"
            rows.append((name, f"{price.answers:,}", f"{price.people:,}", cost, quality))
    return Chart(
        "Expected quality against answers",
        f"Simulated. {kinds.of(study).planning.QUALITY} Each band runs from the worst to the best "
        "of several runs.",
        ("Design", "Answers", _visits(study), "Cost", "Quality"),
        rows,
        lambda: _draw(study, curves),
    )


def _visits(study: Study) -> str:
    return "Sittings" if study.platform == Study.Platform.TEAM else "Participants"


def _draw(study: Study, curves: dict[str, list[Point]]) -> Figure:
    from matplotlib.ticker import PercentFormatter  # Matplotlib takes half a second to load.

    from crowdsite import figures, lettering

    figure, axes = figures.blank(figures.PAGE_WIDTH, 3.9 if study.cost_per_answer else 3.4)
    drawn = {}
    for number, (name, points) in enumerate(curves.items()):
        style = figures.line_style(number, len(points))
        useful, low, mean, high = zip(*points, strict=True)
        answers = [Price(study, each).answers for each in useful]
        drawn[lettering.label(name, 36, 3)] = axes.plot(answers, mean, **style)[0]
        axes.fill_between(answers, low, high, color=style["color"], alpha=0.18, linewidth=0)
    axes.set(xlabel="Answers", ylabel="Quality (simulated)", ylim=(0, 1.02))
    axes.set_xlim(left=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figures.count_along(axes.xaxis)
    figures.legend_above(figure, drawn)

    def scale(points_below: float, label: str, factor: float) -> None:
        both_ways = (lambda x: x * factor, lambda x: x / factor)
        other = axes.secondary_xaxis("bottom", functions=both_ways)
        other.spines["bottom"].set_position(("outward", points_below))
        other.set_xlabel(label)
        figures.count_along(other.xaxis, whole=label != "Cost")

    scale(38, _visits(study), 1 / study.questions)
    if cost := (many := Price(study, 10**6)).cost:  # So many that rounding up is lost in them.
        scale(76, "Cost", float(cost) / many.answers)
    return figure
