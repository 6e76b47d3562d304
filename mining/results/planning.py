"""A mining study's rehearsal and forecast. See `kinds.results.Planning`."""

import math

from django import forms

from crowdsite.analysis import Plain
from crowdsite.simulator import Progress
from crowdsite.studies.models import Study
from crowdsite.studies.results.forecasts import guess
from crowdsite.studies.results.recomputing import current_results
from mining.analysis.values import Summary
from mining.engine import forecast as forecasting
from mining.engine.simulation import rehearsal
from mining.engine.simulation.memory import FAULTS, USUAL_FAULTS
from mining.engine.simulation.rehearsal import LIMITS, Assumptions
from mining.inputs import study_design

QUALITY = "Quality is the F score: it is 100% when all the true rules are found, and no false ones."
USUAL = Assumptions()
USUAL_ANSWERS, MOST_ANSWERS = 2000, 5000
PERCENTAGES = ("holders", "careless")
LABELS = {
    "terms": "How many different things will people name? Count your starting terms too.",
    "rules": "How many rules really reach your thresholds?",
    "holders": "Of 100 people, how many have a given habit at all?",
    "careless": "Of 100 people, how many answer at random?",
}
MEMORIES = {
    "imperfect": ("Imperfectly, as people do", USUAL_FAULTS),
    "poor": ("Poorly: they also forget, and are swayed by beliefs", FAULTS),
    "perfect": ("Like bookkeepers", ()),
}


def assumption_fields(study: Study) -> dict[str, forms.Field]:
    fields: dict[str, forms.Field] = {}
    for name, label in LABELS.items():
        scale = 100 if name in PERCENTAGES else 1
        limits = (round(scale * n) for n in (getattr(USUAL, name), *LIMITS[name]))
        fields[name] = guess(label, *limits)
    if listed := len(study_design(study).terms):
        fields["terms"] = guess(LABELS["terms"], listed, *map(round, LIMITS["terms"]))
        fields["rules"].initial = min(USUAL.rules, 2 * listed)
    fields["memory"] = forms.ChoiceField(
        label="How well do people remember their habits?",
        choices=[(name, label) for name, (label, _) in MEMORIES.items()],
        required=False,
    )
    label = "Up to how many answers should it look?"
    return {**fields, "answers": guess(label, study.budget or USUAL_ANSWERS, 100, MOST_ANSWERS)}


def rehearse(study: Study, assumptions: Plain, progress: Progress) -> Plain:
    shares = {name: assumptions[name] / 100 for name in PERCENTAGES}
    _, faults = MEMORIES[assumptions.get("memory") or "imperfect"]
    found = rehearsal.rehearse(
        study_design(study),
        Assumptions(assumptions["terms"], assumptions["rules"], **shares, faults=faults),
        answers=study.sitting.without_checks(assumptions["answers"]),
        sitting=study.sitting,
        progress=progress,
    )
    enough = (each for each in found.adaptive if each.mean >= forecasting.TARGET)
    place = found.adaptive.index(reached := next(enough, found.adaptive[-1]))
    return {
        "curves": [("This study", found.adaptive), ("A fixed questionnaire", found.fixed)],
        "target": forecasting.TARGET,
        "own": reached._asdict(),
        "fixed": found.fixed[place]._asdict(),
        "true_rules": found.true_rules,
    }


def forecast(study: Study) -> Plain:
    strategy, results = study.mining.strategy, current_results(study, allow_lag=True)
    answers = Summary(**results.summary).counted
    found = forecasting.forecast(strategy, results.columns["probability"], answers)
    if found is None:
        possible = strategy in forecasting.CALIBRATED
        return {"worthwhile": True, "from": possible and forecasting.MIN_ANSWERS, "now": answers}
    needed = found.needed and {
        name: None if math.isinf(value) else value for name, value in found.needed._asdict().items()
    }
    return {
        "worthwhile": found.worthwhile,
        "errors": found.errors._asdict(),
        "quality": found.quality and found.quality._asdict(),
        "corrected": found.corrected,
        "step": forecasting.STEP,
        "target": forecasting.TARGET,
        "horizon": forecasting.HORIZON,
        "needed": needed,
    }
