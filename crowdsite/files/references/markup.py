"""Turning the HTML, JATS and LaTeX that databases leave in titles and abstracts into plain text."""

import html
import re
import unicodedata
from functools import lru_cache

from crowdsite.files.text import clean

BLOCKS = "abstract|abstracttext|br|div|h[1-6]|li|list|list-item|ol|p|para|sec|title|tr|ul"
INLINE = (
    "a|b|bold|em|ext-link|font|i|inf|inline-formula|it|italic|math|mi|mn|mo|mrow|msub|msup|sc|scp|"
    "small|span|strong|sub|sup|table|tbody|td|tex|tex-math|th|tt|u|underline|uri|xref"
)
TAG = re.compile(
    rf"</?(?:(?:\w+:)?(?P<block>{BLOCKS})|{INLINE}|(?:ce|jats|mml|ns\d):[\w-]+)"
    r"""(?:\s+[\w:-]+=(?:"[^"<>]*"|'[^'<>]*'|[\w#-]+))*\s*/?>""",
    re.IGNORECASE,
)
"""Known tags only. An HTML parser would also drop the middle of `if a<b and c>d`."""
EXPONENT = re.compile(r"(?<=\d)<(?:\w+:)?sup>(?=[-−–+]?\d)", re.IGNORECASE)
ENTITY = re.compile(r"&(?:amp;)?(#\d{1,7}|#x[\da-f]{1,6}|[a-z][a-z\d]{1,30});", re.IGNORECASE)
LATEX = re.compile(
    r"\$[^$\s\d][^$]{0,200}(?<![\s\\])\$(?!\d)"  # Mathematics, but not "$5 to $10".
    r"|\\[`'^\"~=.] ?(?:\{\\?\w?\}|\\[ij]\b ?|\w)"
    r"|\\[bcdHkruv](?: \w|\{\\?\w\})"
    r"|\\[a-zA-Z]+(?:\{\}| (?=[a-z]))?"
    r"|\\.|[{}]|---?|``|''"
)


def plain(text: str) -> str:
    if "&" in text:
        text = clean(ENTITY.sub(_character, text))
    if "<" in text and TAG.search(text):
        # Without the caret, ten to the fifth would read as 105.
        text = TAG.sub(lambda tag: "\n" if tag["block"] else "", EXPONENT.sub("^", text))
        text = "\n\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))
    return text.replace("\xa0", " ").strip()


def _character(entity: re.Match[str]) -> str:
    character = html.unescape(f"&{entity[1]};")
    # An unknown name that starts with a known one, such as `&notes;`, is no entity.
    return character if len(character) <= 2 else entity[0]


def without_latex(text: str) -> str:
    """Command by command, since databases leave `%`, `&`, `~` and `$` in abstracts unescaped."""
    converted = LATEX.sub(lambda piece: _converted(piece[0]), text)
    return unicodedata.normalize("NFC", " ".join(converted.split()))


@lru_cache(maxsize=4096)
def _converted(latex: str) -> str:
    from pylatexenc.latex2text import LatexNodes2Text  # Slow to load, and only BibTeX needs it.

    if latex in ("{", "}"):
        return ""
    if latex.startswith("$") and " " in latex and not re.search(r"[\\^_=<>]", latex):
        return latex
    if latex in (symbols := {r"\textless": "<", r"\textgreater": ">", r"\textbar": "|"}):
        return symbols[latex]
    try:
        return str(LatexNodes2Text().latex_to_text(latex))
    except Exception:  # It raises whatever comes, on commands that lack their arguments.
        return ""
