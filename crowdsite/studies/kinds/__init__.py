"""What a kind of study gives the shared app. Each registers itself in its `kind.py`.

Each part is a module of the kind's app, with the names of one of this folder's protocols.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from crowdsite.simulator import Simulator
from crowdsite.studies.kinds.asking import Confirmation, Questions, Waves
from crowdsite.studies.kinds.data import Coding
from crowdsite.studies.kinds.design import Contents, Importer
from crowdsite.studies.kinds.results import Exports, Inputs, Pages, Planning, Texts
from crowdsite.studies.language import wording
from crowdsite.studies.language.phrases import SHARED, Phrase
from crowdsite.studies.models import Study


@dataclass(frozen=True)
class Kind:
    name: str
    label: str
    pitch: str
    phrases: Sequence[Phrase]
    example: Path
    """A study file. It is also the demo."""
    simulate_example: Callable[[Study], None]
    questions: Questions
    inputs: Inputs
    contents: Contents
    importer: Importer
    exports: Exports
    pages: Pages
    planning: Planning
    simulator: Simulator
    coding: Callable[[Study], Coding]
    confirmation: Confirmation | None = None
    waves: Waves | None = None
    texts: Texts | None = None
    compares_groups: bool = False
    """Whether its engine can steer by a grouping that is named before launch."""
    team_version_of: str = ""
    """The kind whose app it lives in, where the study's own team answers while signed in."""

    @property
    def has_participants(self) -> bool:
        """Only then has it consent, recruiting, rehearsals, data files and simulations."""
        return not self.team_version_of


KINDS: dict[str, Kind] = {}


def register(kind: Kind) -> None:
    KINDS[kind.name] = kind
    wording.PHRASES[kind.name] = [*kind.phrases, *SHARED]


def with_participants() -> dict[str, Kind]:
    return {name: kind for name, kind in KINDS.items() if kind.has_participants}


def of(study: Study) -> Kind:
    return KINDS[study.kind]


def confirmation_of(study: Study) -> Confirmation:
    confirmation = of(study).confirmation
    assert confirmation, "Only a kind that has one makes links to it."
    return confirmation


def waves_of(study: Study) -> Waves:
    waves = of(study).waves
    assert waves, "Only a kind that has them opens one."
    return waves
