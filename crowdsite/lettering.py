"""People's own words in figures, in whatever script they are written."""

import unicodedata
from contextlib import suppress
from functools import cache, lru_cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text
from rich.cells import cell_len, chop_cells, set_cell_size

RIGHT_TO_LEFT, END_ISOLATE = "\u2067", "\u2069"


def label(text: str, width: int, most_lines: int = 1) -> str:
    """Wrapped and cut to this many letters' width. A Chinese character takes two."""
    # A control character would make the SVG unreadable.
    text = "".join(" " if unicodedata.category(each) in ("Cc", "Cs") else each for each in text)
    lines: list[str] = []
    for piece in (piece for word in text.split() for piece in chop_cells(word, width)):
        if lines and cell_len(joined := f"{lines[-1]} {piece}") <= width:
            lines[-1] = joined
        else:
            lines.append(piece)
    if len(lines) > most_lines:
        rest = " ".join(lines[most_lines - 1 :])
        lines[most_lines - 1 :] = [set_cell_size(rest, width - 1).rstrip() + "…"]
    directions = (unicodedata.bidirectional(each) for each in text)
    if next((each for each in directions if each in ("L", "R", "AL")), "L") != "L":
        # Or a Hebrew question's mark would stand at its start.
        lines = [f"{RIGHT_TO_LEFT}{line}{END_ISOLATE}" for line in lines]
    return "\n".join(lines)


def add_fonts(figure: Figure) -> None:
    """Have the system's fonts draw what Matplotlib's own lacks."""
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            own = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
            lacking = [each for each in text.get_text() if not own.get_char_index(ord(each))]
            families = filter(None, map(_family_with, filter(str.isprintable, lacking)))
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))


@lru_cache(maxsize=10_000)
def _family_with(character: str) -> str | None:
    for path in _system_fonts():
        if font_manager.get_font(path).get_char_index(ord(character)):
            return _registered(path)
    return None


@cache
def _system_fonts() -> list[str]:
    """Plain ones first. Matplotlib's own list misses those installed since its first use."""
    ranked = []
    for path in font_manager.findSystemFonts():
        with suppress(OSError, RuntimeError, ValueError):  # Not every font file can be read.
            font = font_manager.ttfFontProperty(font_manager.get_font(path))
            if "lastresort" not in font.name.lower().replace(" ", ""):  # It has a box for all.
                plain = (font.style != "normal", font.weight != 400, "Sans" not in font.name)
                ranked.append((plain, path))
    return [path for _, path in sorted(ranked)]


@cache
def _registered(path: str) -> str:
    font_manager.fontManager.addfont(path)
    return font_manager.get_font(path).family_name
