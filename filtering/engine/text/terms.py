"""From a text in any language to its terms: the stems of its words, alone and in pairs.

A term is known by its hash, so an item's terms never depend on the other items. They are worked
out once, and stay right when the list grows.
"""

import re
import unicodedata
from itertools import pairwise
from typing import TypeAlias
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Terms: TypeAlias = bytes
"""A `CODE` for each distinct term: its hash, and in the lowest byte how often it occurs."""

CODE = np.dtype("<u4")
HASH_BITS = 22
MOST_WORDS = 600
"""More than nearly any abstract has. It bounds the memory that a list of whole papers takes."""
STEM = 6
"""A word counts as its first letters, which joins its forms in most languages."""
UNSPACED = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\uf900-\ufaff\U00020000-\U0003ffff]+"
)
"""Thai, Lao, Tibetan, Burmese, Khmer, kana, Han and Hangul. Every two neighbours are a word."""
_MIX = np.uint64(0x9E3779B97F4A7C15)


class _Separators(dict[int, int | None]):
    """For `str.translate`. The pattern `\\w` would cut Hindi or Arabic words at each vowel mark."""

    def __missing__(self, code: int) -> int | None:
        category = unicodedata.category(chr(code))
        is_invisible = category == "Cf" and code != 0x200B  # That one is a space without width.
        self[code] = None if is_invisible else code if category[0] in "LMN" else ord(" ")
        return self[code]


_SEPARATORS = _Separators()


def words_of(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text[: 20 * MOST_WORDS]).casefold().translate(_SEPARATORS)
    if not text.isascii():
        text = UNSPACED.sub(_in_twos, text)
    return text.split()[:MOST_WORDS]


def terms_of(text: str) -> Terms:
    hashes, counts = np.unique(_hashes(words_of(text)), return_counts=True)
    return np.asarray(hashes << 8 | np.minimum(counts, 255), CODE).tobytes()


def unpacked(terms: Terms) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
    """The hashes, and their counts."""
    codes = np.frombuffer(terms, CODE)
    return codes >> 8, codes & 255


def labelled(text: str) -> list[tuple[str, int]]:
    """Each occurrence of a term, with the words that it stands for."""
    words = words_of(text)
    labels = [*words, *map(_joined, pairwise(words))]
    return list(zip(labels, _hashes(words).tolist(), strict=True))


def _hashes(words: list[str]) -> NDArray[np.int64]:
    single = np.array([crc32(word[:STEM].encode()) for word in words], np.uint64)
    pairs = single[:-1] << np.uint64(32) | single[1:]
    mixed = np.concatenate([single, pairs]) * _MIX
    return np.asarray(mixed >> np.uint64(64 - HASH_BITS), np.int64)


def _in_twos(run: re.Match[str]) -> str:
    return f" {' '.join(map(''.join, pairwise(run[0]))) or run[0]} "


def _joined(pair: tuple[str, str]) -> str:
    first, second = pair
    overlap = UNSPACED.fullmatch(first + second) and first[-1] == second[0]
    return first + second[1:] if overlap else f"{first} {second}"
