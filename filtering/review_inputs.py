"""A review's stored settings, decisions and ballots. See `kinds.results.Inputs`."""

from collections.abc import Callable, Iterator
from itertools import starmap

from django.db.models import QuerySet
from django.forms import model_to_dict

from crowdsite.studies.models import Answer, Study
from filtering import inputs
from filtering.analysis.review import Entry, ReviewAnalysis
from filtering.analysis.values import ReviewSettings

analysis, decisions = ReviewAnalysis, inputs.decisions


def settings(study: Study) -> ReviewSettings:
    return ReviewSettings(**model_to_dict(study.filtering), seed=study.seed)


def askable(study: Study) -> Callable[[str], bool]:
    """A record is looked at afresh as it is handed out."""
    return lambda key: True


def entries(answers: QuerySet[Answer]) -> Iterator[Entry]:
    about = "judgement__item__number", "judgement__stage", "participant__number"
    said = (f"judgement__{name}" for name in ("choice", "reason", "settles"))
    return starmap(Entry.of, answers.values_list(*about, *said, "seq").iterator())
