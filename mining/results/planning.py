"""A mining study's rehearsal and forecast. See `kinds.results.Planning`."""

import math

from django import forms
from django.http import QueryDict

from crowdsite.analysis import Plain
from crowdsite.simulator import Progress
from crowdsite.studies.models import Study
from crowdsite.studies.results.recomputing import current_results
from mining.analysis.values import Summary
from mining.engine import forecast as forecasting
from mining.engine.simulation import rehearsal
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


class AssumptionsForm(forms.Form):
    def __init__(self, study: Study, data: QueryDict | None) -> None:
        super().__init__(data)
        for name, label in LABELS.items():
            scale = 100 if name in PERCENTAGES else 1
            low, high, usual = (round(scale * n) for n in (*LIMITS[name], getattr(USUAL, name)))
            self.fields[name] = forms.IntegerField(
                label=label, min_value=low, max_value=high, initial=usual
            )
        if listed := len(study_design(study).terms):
            self.initial["terms"] = min(max(listed, LIMITS["terms"][0]), LIMITS["terms"][1])
            self.initial["rules"] = min(USUAL.rules, 2 * listed)
        self.fields["answers"] = forms.IntegerField(
            label="Up to how many answers should it look?",
            min_value=100,
            max_value=MOST_ANSWERS,
            initial=min(max(study.budget or USUAL_ANSWERS, 100), MOST_ANSWERS),
        )


def assumptions_form(study: Study, data: QueryDict | None) -> forms.Form:
    return AssumptionsForm(study, data)


def rehearse(study: Study, assumptions: Plain, progress: Progress) -> Plain:
    shares = {name: assumptions[name] / 100 for name in PERCENTAGES}
    sitting = study.questions - study.attention_checks
    found = rehearsal.rehearse(
        study_design(study),
        Assumptions(assumptions["terms"], assumptions["rules"], **shares),
        answers=assumptions["answers"] * sitting // study.questions,
        sitting=sitting,
        progress=progress,
    )
    curves = {"This study": found.adaptive, "A fixed questionnaire": found.fixed}
    enough = (each for each in found.adaptive if each.mean >= forecasting.TARGET)
    place = found.adaptive.index(reached := next(enough, found.adaptive[-1]))
    return {
        "curves": [
            (name, [(each.answers, each.low, each.mean, each.high) for each in points])
            for name, points in curves.items()
        ],
        "target": forecasting.TARGET,
        "own": reached._asdict(),
        "fixed": found.fixed[place]._asdict(),
        "true_rules": found.true_rules,
    }


def forecast(study: Study, progress: Progress) -> Plain:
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
