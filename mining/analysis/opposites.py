"""Telling that two wordings say different things, however alike they look.

Both spelling and the model put "drink coffee" next to "do not drink coffee". These word lists
cover the site's languages. They err towards keeping terms apart, which costs only a keystroke.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

NEGATIONS = {
    "en": "no not never cannot cant dont doesnt didnt wont isnt arent wasnt havent couldnt without "
    "non nothing nobody none rarely seldom hardly barely avoid avoiding skip skipping miss stop "
    "quit refuse abstain refrain resist forget fail unable lack trouble difficulty struggle",
    "de": "nicht kein keine keinen keinem keiner nie niemals nichts ohne kaum selten vermeide "
    "meide verzichte vergesse",
    "es": "no nunca jamas sin ni nada nadie ningun ninguna apenas evito dejo salto olvido",
    "he": "לא ולא אין איני אינני בלי ללא נמנע נמנעת מדלג מדלגת מפסיק מפסיקה",
}
POLES = {
    "en": "more much lot lots extra/less fewer little; early earlier/late later; before/after; "
    "on/off; up/down; in inside indoors/out outside outdoors; good well better/bad badly poorly "
    "worse; happy cheerful glad/sad depressed; hot warm/cold cool iced; high/low; long/short; "
    "fast quickly/slow slowly; open/close shut; start begin/finish end; gain/lose; win/lose; "
    "buy/sell; love like enjoy/hate; morning/evening night; weekday weekdays/weekend weekends; "
    "big large heavy/small light; increase/decrease reduce; hungry/full; asleep/awake; "
    "calm relaxed/stressed anxious tense nervous; energetic rested/tired exhausted; "
    "alone/together; save/spend; arrive/leave; always often/sometimes; sit/stand; easy/hard",
    "de": "mehr viel/weniger wenig; fruh fruher/spat spater; vor/nach; an ein/aus; "
    "gut/schlecht; warm heiss/kalt; morgens/abends; drinnen/draussen; schnell/langsam",
    "es": "mas mucho mucha/menos poco poca; temprano/tarde; antes/despues; bien/mal; "
    "caliente calor/frio fria; manana/noche; dentro/fuera; rapido/despacio; subo/bajo",
    "he": "יותר הרבה/פחות מעט; מוקדם/מאוחר; לפני/אחרי; טוב/רע; חם/קר; בבוקר/בערב בלילה; מהר/לאט",
}
"""Pairs of opposite sides, each with its words."""
NUMBERS = {"en": "one two three four five six seven eight nine ten"}
REVERSING = ("un", "in", "im", "ir", "dis", "des", "non", "de")
"""Prefixes that turn a word round, as in unwell."""
SHORTEST_STEM = 4


class Sense(NamedTuple):
    words: frozenset[str]
    is_negated: bool
    numbers: frozenset[str]
    poles: frozenset[tuple[int, int]]
    """Of each pair that it touches, the side."""


def words_in(text: str) -> list[str]:
    """Without case, accents or punctuation. Other marks stay, as the vowels of many scripts."""
    bare = re.sub("[\u0300-\u036f\u0591-\u05c7'’`]", "", unicodedata.normalize("NFKD", text))
    spaced = (" " if unicodedata.category(each)[0] in "PZ" else each for each in bare.casefold())
    return "".join(spaced).split()


@lru_cache(maxsize=2**14)
def _sense(text: str, language: str) -> Sense:
    words = frozenset(words_in(text))
    names = {name: str(n) for n, name in enumerate(NUMBERS.get(language, "").split(), 1)}
    numbers = {*re.findall(r"\d+", text), *(names[word] for word in words & names.keys())}
    poles = (
        (pair, side)
        for pair, sides in enumerate(POLES.get(language, "").split(";"))
        for side, listed in enumerate(sides.split("/"))
        if not words.isdisjoint(listed.split())
    )
    is_negated = not words.isdisjoint(NEGATIONS.get(language, "").split())
    return Sense(words, is_negated, frozenset(numbers), frozenset(poles))


def conflict(one: str, other: str, language: str) -> bool:
    """Whether only one is negated, or they have opposite words or different numbers."""
    a, b = _sense(one, language), _sense(other, language)
    return (
        a.is_negated != b.is_negated
        or bool(a.numbers and b.numbers and a.numbers != b.numbers)
        or any((pair, 1 - side) in b.poles - a.poles for pair, side in a.poles - b.poles)
        or _reverses(a.words - b.words, b.words - a.words)
        or _reverses(b.words - a.words, a.words - b.words)
    )


def _reverses(words: frozenset[str], stems: frozenset[str]) -> bool:
    long = (stem for stem in stems if len(stem) >= SHORTEST_STEM)
    return any(prefix + stem in words for stem in long for prefix in REVERSING)
