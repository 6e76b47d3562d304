"""Sections and tables of the engines' benchmarks."""

from collections.abc import Iterable, Sequence


def section(title: str, *paragraphs: str) -> str:
    return "\n\n".join((f"### {title}", *paragraphs))


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = (columns, ["---"] * len(columns), *rows)
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
