"""The ways in which a study's people can be put into groups, and who is in which."""

from typing import NamedTuple

from crowdsite.studies.models import Study
from crowdsite.studies.participants import background


class Grouping(NamedTuple):
    name: str
    label: str


def groupings(study: Study) -> list[Grouping]:
    questions = (background.parse(line)[0] for line in study.background)
    return [Grouping(f"about_{number}", text) for number, text in enumerate(questions, 1)]


def members(study: Study, grouping: Grouping) -> dict[int, str]:
    """By participant number, the name of their group. Whoever has none is left out."""
    replies = study.participants.filter(number__gt=0).values_list("number", "background")
    found = ((number, (said or {}).get(grouping.label)) for number, said in replies)
    return {number: group for number, group in found if group}
