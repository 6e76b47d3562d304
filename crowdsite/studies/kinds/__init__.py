"""What a kind of study gives the shared app. Each kind registers itself in its `ready()`.

Each part is a module of the kind's app, with the names of one of this folder's protocols.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from crowdsite.simulator import Simulator
from crowdsite.studies.kinds.asking import Confirmation, NoConfirmation, Questions
from crowdsite.studies.kinds.design import Contents, Importer
from crowdsite.studies.kinds.results import Exports, Inputs, Pages, Planning
from crowdsite.studies.language import wording
from crowdsite.studies.language.phrases import Phrase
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
    confirmation: Confirmation = field(default_factory=NoConfirmation)


KINDS: dict[str, Kind] = {}


def register(kind: Kind) -> None:
    KINDS[kind.name] = kind
    wording.register(kind.name, kind.phrases)


def of(study: Study) -> Kind:
    return KINDS[study.kind]
