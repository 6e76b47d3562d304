"""A screening's rehearsal and forecast. See `kinds.results.Planning`."""

from dataclasses import asdict

from django import forms

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.phrasing import counted
from crowdsite.simulator import Progress
from crowdsite.studies.log.ledger import snapshot
from crowdsite.studies.models import Study
from crowdsite.studies.results.forecasts import guess
from crowdsite.studies.results.recomputing import current_results, stored_results
from filtering.analysis.fold import CODES, FIXED_VOTES
from filtering.analysis.text import forecast_of
from filtering.analysis.values import Summary
from filtering.engine.findings import State
from filtering.engine.simulation import forecast as forecasting
from filtering.engine.simulation import rehearsal
from filtering.engine.simulation.forecast import ItemProgress
from filtering.engine.simulation.rehearsal import Assumptions, Difficulty, Telling
from filtering.engine.text.stop import EVERY_ITEM
from filtering.inputs import settings, study_design
from filtering.models import criteria_of

QUALITY = "Quality is the F1 score: it is 100% when all the right items are kept, and no others."
USUAL = Assumptions()
DIFFICULTIES = {
    Difficulty.EASY: "Easy: plain facts, on which people nearly always agree",
    Difficulty.MODERATE: "Moderate: they take careful reading",
    Difficulty.HARD: "Hard: matters of taste, or of expertise",
}
TELLING = {
    Telling.NOTHING: "Nothing: the criteria are about something else, such as a picture",
    Telling.SOME: "Something: as with abstracts in a literature review",
    Telling.MUCH: "A lot: the right items are on a topic of their own",
}


def assumption_fields(study: Study) -> dict[str, forms.Field]:
    kept, careless = round(100 * USUAL.kept_share), round(100 * USUAL.careless_share)
    fields = {
        "kept": guess("Of 100 items, how many meet all the criteria?", kept, 1, 99),
        "difficulty": forms.ChoiceField(
            label="How hard are the criteria to judge?",
            choices=list(DIFFICULTIES.items()),
            initial=USUAL.difficulty,
            widget=forms.RadioSelect,
        ),
        "careless": guess("Of 100 people, how many vote without reading?", careless, 0, 50),
    }
    if _reads_words(study):
        fields["words"] = forms.ChoiceField(
            label="How much do the items’ words give away?",
            choices=list(TELLING.items()),
            initial=Telling.SOME,
            required=False,
            widget=forms.RadioSelect,
        )
    return fields


def _reads_words(study: Study) -> bool:
    """Going by the stored results, which know whether the items have words in common."""
    results = stored_results(study)
    return settings(study).reads_text and (not results or bool(results.summary.get("text")))


def rehearse(study: Study, assumptions: Plain, progress: Progress) -> Plain:
    design = study_design(study)
    if not (criteria_of(study).exists() and design.open_items()):
        raise BadInput("There is nothing to rehearse yet. Add criteria and items first.")
    assumed = Assumptions(
        assumptions["kept"] / 100,
        Difficulty(assumptions["difficulty"]),
        assumptions["careless"] / 100,
        Telling(assumptions.get("words") or Telling.SOME) if _reads_words(study) else None,
        study.filtering.find_percent,
    )
    found = rehearsal.rehearse(
        design, assumed, sitting=study.sitting, size=rehearsal.SIZE, progress=progress
    )
    fixed = counted(min(FIXED_VOTES, design.team or FIXED_VOTES), "vote") + " on every pair"
    return {
        "curves": [("This study", found.own.curve), (fixed, found.fixed.curve)],
        **{
            name: {each: getattr(course, each)._asdict() for each in ("votes", "in_review", "f1")}
            for name, course in (("own", found.own), ("fixed", found.fixed))
        },
        "fixed_design": fixed,
        "may_stop": assumed.words is not None and assumed.find_percent < EVERY_ITEM,
        "items": found.items,
        "sampled": found.sampled,
    }


def forecast(study: Study) -> Plain:
    with snapshot():
        design, results = study_design(study), current_results(study, allow_lag=True)
    columns, text = results.columns, Summary(**results.summary).text
    pending, kept = (columns["state"] == CODES[each] for each in (State.PENDING, State.KEPT))
    if text:
        return {**asdict(forecast_of(columns, text, kept, pending)), "by_words": True}
    items = ItemProgress(
        columns["votes"].sum(axis=1), pending, columns["passes"], columns["probability"]
    )
    return asdict(forecasting.forecast(design, items))
