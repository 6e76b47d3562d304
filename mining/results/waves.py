"""What the later waves say, ready for a page, a figure or a file."""

from crowdsite.analysis import Results
from crowdsite.studies.models import Lease, Study
from crowdsite.studies.results import counting
from crowdsite.studies.results.exports import exported
from mining import inputs
from mining.analysis import waves
from mining.analysis.fold import later_answers
from mining.analysis.waves import Repeated
from mining.results.splits import OwnAnswers


def repeated(study: Study, results: Results) -> list[Repeated]:
    """Each later wave's figures and paired change, for each rule. Call it within a snapshot."""
    return following(OwnAnswers(study, results))


def following(own: OwnAnswers) -> list[Repeated]:
    study = own.study
    if not study.waves.exists():
        return []
    log = exported(study, counting.logged(study, Lease.Purpose.WAVE))
    later = later_answers(inputs.entries(log), own.vocabulary)
    return waves.follow(inputs.decisions(study), own.vocabulary, own.results, own.answers, later)
