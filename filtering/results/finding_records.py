"""Finding a review's records, and marking the team's words in them."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from django.db.models import TextField
from django.db.models.functions import Cast
from django.utils.html import format_html_join
from django.utils.safestring import SafeString

from crowdsite.analysis import Results
from crowdsite.files.lists import folded
from crowdsite.studies.models import Study
from filtering.design.papers import Papers
from filtering.engine.team.screening import CODES, Standing
from filtering.models import Judgement, Setup, items_of
from filtering.results import ballots

ANY_VOTE = "any"
TEXT_FIELDS = ("title", "text", "own_id", "link")
JSON_FIELDS = ("reference", "fields", "columns", "ris")
WORD = r"[^\W\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff]"
"""A letter of a script that has spaces between its words."""


class Records:
    """As one reader may see them. `reader` is as for `ballots.may_vote`."""

    def __init__(self, study: Study, results: Results, reader: int | None) -> None:
        self._study, self._results, self._reader = study, results, reader or 0
        self.standings = results.columns["standing"].copy()
        self.hidden: set[int] = set()
        """The pilot records that the reader has yet to vote on."""
        if ballots.may_vote(study, reader) and len(pilot := results.columns["pilot"]):
            own = Judgement.objects.filter(
                answer__study=study, answer__participant__number=self._reader
            )
            papers, voted = Papers(study), own.filter(settles=False).values_list("item", flat=True)
            self.hidden = set(pilot.tolist()) - {
                papers.rows[papers.head(pk)].number for pk in voted
            }
            self.standings[[number - 1 for number in self.hidden]] = CODES[Standing.TO_SCREEN]

    def standing_so(self, *standings: Standing) -> list[int]:
        rows = np.isin(self.standings, [CODES[each] for each in standings])
        return list((np.flatnonzero(rows) + 1).tolist())

    def matching(self, standing: str, own_vote: str, search: str) -> list[int]:
        """Records' numbers. With `own_vote`, the one that the reader last voted on comes first."""
        screened = (each for each in Standing if each is not Standing.WITHDRAWN)
        numbers = self.standing_so(*(each for each in screened if standing in ("", each)))
        if not (own_vote or search):
            return numbers
        visible = ballots.remarks(self._study, self._results, self._reader)
        remarks = [each for each in visible if each.item not in self.hidden]
        if own_vote:
            own = (each for each in reversed(remarks) if each.person == self._reader)
            voted = (each.item for each in own if own_vote in (ANY_VOTE, each.choice))
            numbers = list(filter(set(numbers).__contains__, dict.fromkeys(voted)))
        if search:
            numbers = list(filter(set(self._having(search, remarks)).__contains__, numbers))
        return numbers

    def _having(self, search: str, remarks: Sequence[ballots.Remark]) -> Iterator[int]:
        """Every word, or phrase in quotation marks, is in some field, note or tag."""
        wanted = [a or b for a, b in re.findall(r'"([^"]+)"|([^\s"]+)', folded(search))]
        said, words = ballots.by_record(remarks), " ".join(wanted).split()
        stored = (Cast(name, TextField()) for name in JSON_FIELDS)
        rows = items_of(self._study).values_list("number", *TEXT_FIELDS, *stored)
        for number, *cells in rows.iterator():
            texts, encoded = cells[: len(TEXT_FIELDS)], cells[len(TEXT_FIELDS) :]
            for each in said.get(number, ()):
                texts += [each.note, *each.tags, each.reason, each.study_name]
            shown = _loosely_folded(" ".join(texts))
            if words == wanted and all(word in shown for word in words):
                yield number
                continue
            # Most records lack one of the words, which shows without taking their JSON apart.
            others = f"[{','.join(filter(None, encoded))}]"
            rest = _loosely_folded(_unescaped(others) if "\\" in others else others)
            if all(word in shown or word in rest for word in words):
                text = folded(" ".join(_texts([texts, json.loads(others)])))
                if all(each in text for each in wanted):
                    yield number


def _unescaped(encoded: str) -> str:
    return " ".join(_texts(json.loads(encoded)))


def _loosely_folded(text: str) -> str:
    """As `folded`, but for the spaces, which take most of its time."""
    return unicodedata.normalize("NFC", text).replace("\u200b", "").casefold()


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif value:
        yield from chain.from_iterable(
            map(_texts, value.values() if isinstance(value, dict) else value)
        )


def highlighted(text: str, setup: Setup) -> SafeString:
    """As HTML. The longer of two phrases wins, so "non-randomised" can speak against."""
    sides = dict.fromkeys(setup.words_for, "for") | dict.fromkeys(setup.words_against, "against")
    phrases = sorted((each for each in sides if each.strip("*")), key=len, reverse=True)
    pattern = "|".join(f"({_pattern(each)})" for each in phrases)
    pieces, end = [], 0
    for found in re.finditer(pattern, text, re.IGNORECASE) if phrases else ():
        pieces.append(
            (text[end : found.start()], sides[phrases[(found.lastindex or 1) - 1]], found[0])
        )
        end = found.end()
    marked = format_html_join("", '{}<mark class="{}">{}</mark>', pieces)
    return marked + format_html_join("", "{}", [(text[end:],)])


def _pattern(phrase: str) -> str:
    stem = phrase.rstrip("*")
    opening = f"(?<!{WORD})" if re.match(WORD, stem[0]) else ""
    closing = f"{WORD}*" if stem != phrase else f"(?!{WORD})" if re.match(WORD, stem[-1]) else ""
    return opening + r"\s+".join(map(re.escape, stem.split())) + closing
