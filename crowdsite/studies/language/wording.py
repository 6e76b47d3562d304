"""Every sentence that a participant reads: translated, and open to rewording."""

from collections.abc import Mapping
from functools import cache

from django.utils import translation

from crowdsite.studies.language.phrases import PLACEHOLDER, SHARED, Phrase
from crowdsite.studies.models import Study

MAX_PHRASE = 2000
PHRASES: dict[str, list[Phrase]] = {}
"""By kind: its own, and then the shared ones."""


@cache
def standard(kind: str | None, language: str) -> Mapping[str, str]:
    """Without a kind, the phrases that all studies share."""
    with translation.override(language):
        chosen = SHARED if kind is None else PHRASES[kind]
        return {phrase.key: translation.gettext(phrase.standard) for phrase in chosen}


class Words(dict[str, str]):
    """A study's phrases by key, in its language and with the researcher's rewording."""

    def __init__(self, kind: str | None, language: str, own: Mapping[str, str]) -> None:
        super().__init__({**standard(kind, language), **own})
        self.language = language
        self.direction = "rtl" if translation.get_language_info(language)["bidi"] else "ltr"

    def parts(self, key: str, /, **values: object) -> list[str]:
        """A phrase filled in, as pieces: every second one is a value, for a page to stress."""
        pieces = PLACEHOLDER.split(self[key])
        return [str(values[piece]) if i % 2 else piece for i, piece in enumerate(pieces)]

    def fill(self, key: str, /, **values: object) -> str:
        return "".join(self.parts(key, **values))


def words_of(study: Study) -> Words:
    return Words(study.kind, study.language, study.wording)
