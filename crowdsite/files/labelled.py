"""A dataset as an SPSS or a Stata file, within each format's limits.

ReadStat would cut a long label in the middle of a character, which makes the file unreadable.
"""

import tempfile
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdsite.files.datasets import Dataset, Gap, Type, Variable
from crowdsite.files.writers import batches

SPSS_TITLE, SPSS_LABEL, SPSS_VALUE_LABEL, SPSS_TEXT = 64, 255, 120, 32_767
"""In bytes."""
STATA_LABEL = 80
"""In characters, of the file and of a variable."""
STATA_VALUE_LABEL = 32_000
"""In bytes."""
STATA_CODES = 65_536
"""The most labels of one variable. Any further ones are only in the codebook."""
STATA_VERSION = 14
"""The first with Unicode."""
DTYPES = {Type.WHOLE: float, Type.DECIMAL: float, Type.TEXT: object, Type.TIME: "datetime64[ms]"}
SPSS_FORMATS = {Type.WHOLE: "F8.0", Type.DECIMAL: "F10.3", Type.TIME: "DATETIME20"}
CHUNK = 2**20

Columns = dict[str, NDArray[Any]]


def sav_chunks(dataset: Dataset) -> Iterator[bytes]:
    import pandas  # These two take half a second to load.
    import pyreadstat

    columns, gaps = (yield from _columns(dataset)), dataset.gaps
    variables, labels = dataset.variables, {}
    for each in variables:
        if each.type is Type.TEXT:
            columns[each.name] = np.array([fit(x, SPSS_TEXT) for x in columns[each.name]], object)
        elif each.is_numeric:
            found = {gaps[gap]: gap.label for gap in _gaps_in(columns[each.name], gaps)}
            labels[each.name] = _value_labels(each, SPSS_VALUE_LABEL) | found
    # SPSS takes only three single values for missing, but a range too.
    missing: Any = [{"lo": min(gaps.values()), "hi": max(gaps.values())}]
    yield from _written(
        lambda path: pyreadstat.write_sav(
            pandas.DataFrame(columns, copy=False),
            path,
            file_label=fit(_one_line(dataset.title), SPSS_TITLE),
            column_labels=[fit(_one_line(each.label), SPSS_LABEL) for each in variables],
            row_compress=True,
            variable_value_labels=labels,
            missing_ranges=dict.fromkeys(labels, missing),
            variable_measure={each.name: each.level.value for each in variables},
            variable_format={
                each.name: SPSS_FORMATS[each.type]
                for each in variables
                if each.type in SPSS_FORMATS
            },
        )
    )


def dta_chunks(dataset: Dataset) -> Iterator[bytes]:
    import pandas
    import pyreadstat

    columns: dict[str, Any] = yield from _columns(dataset)
    gaps, labels, letters = dataset.gaps, {}, {}
    for each in filter(lambda each: each.is_numeric, dataset.variables):
        values, number = columns[each.name], int if each.type is Type.WHOLE else float
        found = _gaps_in(values, gaps)
        fitting = islice(_value_labels(each, STATA_VALUE_LABEL).items(), STATA_CODES - len(found))
        labels[each.name] = dict(fitting)
        labels[each.name] |= {gap.value: gap.label for gap in found}
        if not found:
            columns[each.name] = values.astype(np.int32 if number is int else float)
            continue
        # As categories, since a column that begins with a hundred letters would pass for text.
        letters[each.name] = [gap.value for gap in found]
        distinct, places = np.unique(values, return_inverse=True)
        categories = [*letters[each.name], *map(number, distinct[len(found) :])]
        columns[each.name] = pandas.Categorical.from_codes(places, pandas.Index(categories, object))
    yield from _written(
        lambda path: pyreadstat.write_dta(
            pandas.DataFrame(columns, copy=False),
            path,
            file_label=_stata_label(dataset.title),
            column_labels=[_stata_label(each.label) for each in dataset.variables],
            version=STATA_VERSION,
            variable_value_labels=labels,
            missing_user_values=letters,
        )
    )


def _columns(dataset: Dataset) -> Generator[bytes, None, Columns]:
    """Gives an empty chunk for each batch of rows, by which progress is counted."""
    gaps = dataset.gaps
    parts = [[np.empty(0, DTYPES[each.type])] for each in dataset.variables]
    for batch in batches(dataset.rows):
        for own, each, cells in zip(
            parts, dataset.variables, zip(*batch, strict=True), strict=True
        ):
            if each.type is Type.TEXT:  # ReadStat ends a text at its first zero byte.
                values = [cell.replace("\0", "") for cell in cells]
            else:
                values = [gaps[cell] if isinstance(cell, Gap) else cell for cell in cells]
            own.append(np.array(values, own[0].dtype))
        yield b""
    return {each.name: np.concatenate(parts.pop(0)) for each in dataset.variables}


def _gaps_in(values: NDArray[Any], gaps: Mapping[Gap, int]) -> list[Gap]:
    return [gap for gap, code in gaps.items() if (values == code).any()]


def _value_labels(variable: Variable, most_bytes: int) -> dict[Any, str]:
    """Labels that are alike get their codes, or R would make one level of them."""
    texts = {code: _one_line(text) for code, text in variable.codes.items()}
    fitted = {code: fit(text, most_bytes) for code, text in texts.items()}
    uses = Counter(fitted.values())
    return {
        code: label if uses[label] == 1 else fit(f"[{code}] {texts[code]}", most_bytes)
        for code, label in fitted.items()
    }


def fit(text: str, most_bytes: int) -> str:
    """The middle goes, since a rule's outcome or a block's item is at the end."""
    if len(encoded := text.encode()) <= most_bytes:
        return text
    half = (most_bytes - len("…".encode())) // 2
    return "…".join(part.decode(errors="ignore") for part in (encoded[:half], encoded[-half:]))


def _stata_label(text: str) -> str:
    text, half = _one_line(text), (STATA_LABEL - 1) // 2
    text = text if len(text) <= STATA_LABEL else f"{text[:half]}…{text[-half:]}"
    return fit(text, SPSS_LABEL)  # ReadStat keeps no more bytes of a label in either format.


def _one_line(text: str) -> str:
    return " ".join(text.replace("\0", "").split())


def _written(write: Callable[[Path], None]) -> Iterator[bytes]:
    """ReadStat writes only to a file with a name."""
    with tempfile.TemporaryDirectory(prefix="crowdsite-") as folder:
        write(path := Path(folder) / "data")
        with path.open("rb") as file:
            yield from iter(lambda: file.read(CHUNK), b"")
