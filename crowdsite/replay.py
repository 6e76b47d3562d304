"""Recomputing a bundle's results from its answers, settings and decisions. Free of Django."""

import math
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pkgutil import resolve_name
from typing import Any

from crowdsite.analysis import DIGITS, Analysis, Cell, Row, fold
from crowdsite.bundle import Bundle
from crowdsite.files.errors import BadInput
from crowdsite.own_data import checked

ANALYSES = {
    "mining": "mining.analysis.fold:MiningAnalysis",
    "filtering": "filtering.analysis.fold:FilteringAnalysis",
    "review": "filtering.analysis.review:ReviewAnalysis",
}
"""By name, since the kinds stand on this package, and register themselves only under Django."""
FURTHER = frozenset({"hypotheses", "groups", "waves"})
"""The tables of results that only some bundles have."""
TOLERANCE = 2 * 10**-DIGITS
"""Another processor can round an estimate's last exported digit the other way."""


def recompute(bundle: Bundle) -> dict[str, list[Row]]:
    """The computed columns of each table of results that the bundle has."""
    if bundle.kind not in ANALYSES:
        raise BadInput(f"{bundle.path} holds a kind of study that this Crowdsite does not know.")
    kind, place = resolve_name(ANALYSES[bundle.kind]), "study.toml or decisions.json"

    def noting_place(entries: list[Any]) -> Iterator[Any]:
        nonlocal place
        for entry in sorted(entries, key=attrgetter("number")):
            place = f"Answer {entry.number} in answers.csv"
            yield entry
        place = "decisions.json"

    try:
        settings = {**bundle.settings[bundle.kind], "seed": bundle.settings["seed"]}
        analysis: Analysis = kind(
            checked(kind.settings_model, settings, "study.toml"),
            checked(kind.decisions_model, bundle.decisions, "decisions.json"),
            *([kind.terms_in(bundle.listed)] if hasattr(kind, "terms_in") else []),
        )
        log: dict[str, list[Any]] = {"question": [], "wave": []}
        if "confirmation" in bundle.tables:  # Until then, its answers are hidden.
            log["confirm"] = []
        for row in bundle.stream("answers"):
            place = f"Answer {row['answer']} in answers.csv"
            if (purpose := str(row["purpose"])) in log and not row["undone"]:
                log[purpose].append(analysis.entry(row))
        tables = {"results": list(fold(analysis, noting_place(log["question"])).rows())}
        if "confirm" in log:
            tables["confirmation"] = analysis.confirmation(log["confirm"])
        if not FURTHER.isdisjoint(bundle.tables):
            further = analysis.further(log).items()
            tables |= {name: list(rows) for name, rows in further if name in bundle.tables}
    except BadInput:
        raise
    except (LookupError, TypeError, ValueError) as error:
        raise BadInput(f"{place} does not fit the rest of the bundle: {error!r}.") from error
    return tables


def differences(bundle: Bundle) -> list[str]:
    """Where the bundle's results are not what its answers give. Empty if they all are."""
    return [
        f"{table}.csv, {difference}"
        for table, rows in recompute(bundle).items()
        for difference in _compare(bundle.stream(table), rows)
    ]


def _compare(stated: Iterable[Row], recomputed: list[Row]) -> Iterator[str]:
    if not recomputed:
        yield from (f"row {n}: the answers give no such row" for n, _ in enumerate(stated, 2))
        return
    key = next(iter(recomputed[0]))
    unmatched = {row[key]: row for row in recomputed}
    for row in stated:
        if (ours := unmatched.pop(row.get(key), None)) is None:
            yield f"{key} {row.get(key)!r}: the answers give no such row"
            continue
        for column, value in ours.items():
            if not _same(row.get(column), value):
                yield (
                    f"{key} {row[key]!r}: {column} is {row.get(column)!r}, "
                    f"and the answers give {value!r}"
                )
    yield from (f"{key} {name!r}: the row is missing" for name in unmatched)


def _same(stated: Cell, recomputed: Cell) -> bool:
    if isinstance(stated, float) and isinstance(recomputed, float):
        return math.isclose(stated, recomputed, abs_tol=TOLERANCE)
    return stated == recomputed
