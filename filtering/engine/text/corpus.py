"""A list's items as TF-IDF vectors of length one."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from scipy.sparse import csr_array, vstack

from crowdsite.engine.arrays import Floats, Ints
from filtering.engine.text.terms import HASH_BITS, Terms, unpacked

BLOCK = 2000
"""Items that are held and multiplied together, so that no step copies the whole matrix."""
FEWEST_ITEMS = 2
"""A term that only one item has says nothing about any other."""
COMMON = 1 / 20
"""Terms that this share of the items have are multiplied faster as a dense matrix."""


class Corpus:
    def __init__(self, items: Iterable[Terms]) -> None:
        items, raw = iter(items), []
        having = np.zeros(2**HASH_BITS, np.int32)
        while block := list(islice(items, BLOCK)):
            raw.append((terms := b"".join(block), [len(each) // 4 for each in block]))
            np.add.at(having, unpacked(terms)[0], np.int32(1))
        self.size = sum(len(lengths) for _, lengths in raw)
        # Nor does a term that all items have, such as the "item" of "Item 17".
        hashes = np.flatnonzero(having >= FEWEST_ITEMS)
        self.hashes: Ints = hashes[having[hashes] < self.size]
        """Of the terms that are used, in the order of their columns."""
        self.idf: Floats = 1 + np.log((1 + self.size) / (1 + having[self.hashes]))
        self._is_common = having[self.hashes] >= COMMON * self.size
        self._columns = np.zeros(2**HASH_BITS, np.int32)  # Plus one, and 0 for an unused term.
        self._columns[self.hashes] = np.arange(1, len(self.hashes) + 1)
        self._blocks = [self._vectors(*raw.pop(0)) for _ in range(len(raw))]
        self.with_words = sum(int(np.count_nonzero(np.diff(each.indptr))) for each in self._blocks)
        """How many items share a term with another."""

    def vector(self, terms: Terms) -> Floats:
        """Of another text, such as a criterion."""
        return np.asarray(self._vectors(terms, [len(terms) // 4]).toarray()[0], np.float64)

    def rows(self, items: Ints) -> "csr_array[np.float64]":
        """The vectors of these items, which must be in rising order."""
        ends = np.searchsorted(items, BLOCK * np.arange(1, len(self._blocks)))
        parts = zip(self._blocks, np.split(items % BLOCK, ends), strict=True)
        return vstack([block[rows] for block, rows in parts], format="csr", dtype=np.float64)

    def similarities(self, rows: "csr_array[np.float64]") -> Floats:
        """The cosine of every two of these vectors."""
        used = np.flatnonzero(np.bincount(rows.indices, minlength=len(self.hashes)))
        is_common = self._is_common[used]
        common, rare = rows[:, used[is_common]].toarray(), rows[:, used[~is_common]]
        return np.asarray(common @ common.T + (rare @ rare.T).toarray())

    def scores(self, weights: Floats) -> Floats:
        """By item, the sum of its terms' weights. Each column of weights gives one of scores."""
        return np.concatenate([block @ weights for block in self._blocks])

    def _vectors(self, terms: Terms, lengths: list[int]) -> "csr_array[np.float32]":
        hashes, counts = unpacked(terms)
        columns = self._columns[hashes] - 1
        used = columns >= 0
        rows, columns = np.repeat(np.arange(len(lengths)), lengths)[used], columns[used]
        values = (1 + np.log(counts[used], dtype=np.float64)) * self.idf[columns]
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        starts = np.searchsorted(rows, np.arange(len(lengths) + 1)).astype(np.int32)
        shape = (len(lengths), len(self.hashes))
        return csr_array((values.astype(np.float32), columns, starts), shape=shape)
