"""The mining engine on a researcher's own answers. docs/python.md has an example."""

from collections.abc import Hashable, Iterable

from crowdsite.analysis import Plain, Row
from crowdsite.files.errors import BadInput
from crowdsite.own_data import OwnRow, one_of, own_rows
from mining.analysis.fold import Entry, MiningAnalysis
from mining.analysis.scales import DAYS
from mining.engine.strategies import DEFAULT_STRATEGY, STRATEGIES


def mine(
    answers: Iterable[Plain],
    support: float,
    confidence: float,
    *,
    max_size: int = 3,
    strategy: str = DEFAULT_STRATEGY,
) -> list[Row]:
    """A row for each rule, most probable first, with the estimates of a study's results.csv.

    An answer has a `participant`, `if` and `then` (a term or a list of terms), a `frequency`, and
    unless that is 0, a `confidence`. `open` is true where the person named the rule themselves.
    """
    one_of("strategy", strategy, STRATEGIES)
    one_of("max_size", max_size, (2, 3, 4))
    if not (0 < support < 1 and 0 < confidence < 1):
        raise BadInput("support and confidence must lie between 0 and 1.")
    people: dict[Hashable, int] = {}
    terms: dict[str, int] = {}
    entries = [_entry(row, people, terms, max_size) for row in own_rows(answers)]
    settings = {"strategy": strategy, "support": support, "confidence": confidence, "seed": 0}
    # The screen for careless answers knows only the site's dropdowns.
    settings |= {"max_size": max_size, "unit": DAYS, "period": "year", "screen": False}
    listed = {"status": "approved", "merged_into": None, "role": "either", "starting": False}
    vocabulary = [{"id": id_, "text": text, **listed} for text, id_ in terms.items()]
    asked = dict.fromkeys(entry.key for entry in entries if not entry.volunteered)
    analysis = MiningAnalysis(
        settings, {"terms": vocabulary, "rules": list(asked), "left_out": [], "trusted": []}
    )
    for entry in entries:
        analysis.add(entry)
    return list(analysis.rows())


def _entry(row: OwnRow, people: dict[Hashable, int], terms: dict[str, int], size: int) -> Entry:
    named = (row.need(side) for side in ("if", "then"))
    condition, outcome = (
        sorted(map(str, side)) if isinstance(side, list | tuple | set) else [str(side)]
        for side in named
    )
    count = len(condition) + len(outcome)
    if not (condition and outcome and len({*condition, *outcome}) == count <= size):
        raise BadInput(f"{row.place}: a rule has two sides, and at most {size} different terms.")
    for text in condition + outcome:
        terms.setdefault(text, len(terms) + 1)
    frequency = row.number("frequency", 0, 1)
    return Entry(
        people.setdefault(row.need("participant"), len(people) + 1),
        (tuple(terms[text] for text in condition), tuple(terms[text] for text in outcome)),
        frequency,
        row.number("confidence", 0, 1) if frequency else None,
        bool(row.get("open")),
    )
