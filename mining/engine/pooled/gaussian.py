"""The posterior of a sparse linear model with normal errors.

Each equation is about one unknown, its owner, and may lean on others. The unknowns that most
equations lean on form a core with a full covariance. Given the core, the rest are independent,
so they are eliminated first, and cost little however many there are.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, lapack
from scipy.sparse import csr_array

from crowdsite.engine.arrays import Bools, Floats, Ints
from mining.engine.pooled.itemsets import totals

CHUNK = 2048
"""Rows multiplied by the core's covariance at once, which bounds the memory."""


@dataclass(frozen=True)
class Posterior:
    """Each unknown is its loadings times the core, plus an independent part of its own."""

    loadings: csr_array
    core: Floats
    """The core's covariance."""
    private: Floats
    """The variance of each unknown's own part."""
    exact: Bools
    """The equations that lean on the core alone."""

    def marginals(self) -> Floats:
        """The variance of each unknown."""
        return _quadratic(self.loadings, self.core) + self.private

    def variances(self, sums: csr_array) -> Floats:
        """Of each row's weighted sum of unknowns."""
        own = _squared(sums) @ self.private
        return np.asarray(_quadratic(sums @ self.loadings, self.core) + own)

    def paired(self, first: csr_array, second: csr_array) -> tuple[Floats, Floats, Floats]:
        """Row by row: the variance of the first sum, that of the second, and their covariance."""
        parts = []
        for start in range(0, max(first.shape[0], 1), CHUNK):
            one, other = (each[start : start + CHUNK] for each in (first, second))
            left, right = one @ self.loadings, other @ self.loadings
            spread = right @ self.core
            parts.append(
                [
                    _quadratic(left, self.core) + _squared(one) @ self.private,
                    _row_products(right, spread) + _squared(other) @ self.private,
                    _row_products(left, spread) + one.multiply(other) @ self.private,
                ]
            )
        variance, other_variance, covariance = np.hstack(parts)
        return variance, other_variance, covariance

    def covariance(self, first: csr_array, second: csr_array) -> Floats:
        """Of each row's weighted sum in the first with each in the second."""
        own = (first * self.private) @ second.T
        spread = (second @ self.loadings @ self.core).T.copy()
        return np.asarray(first @ self.loadings @ spread + own.toarray())


def weighted_sums(columns: Ints, weights: Floats, unknowns: int) -> csr_array:
    """A sparse matrix with as many entries in each row as `columns` is wide."""
    starts = np.arange(len(columns) + 1) * columns.shape[1]
    return csr_array((weights.ravel(), columns.ravel(), starts), shape=(len(columns), unknowns))


def solve(
    equations: csr_array, residuals: Floats, noise: Floats, core: Ints, variances: Floats
) -> tuple[Floats, Posterior]:
    """The step to the posterior mean, and the uncertainty around it.

    A row's first entry is its owner. Where a row leans on an unknown outside the core, evidence
    flows one way only: all that it leans on is held still, and their `variances` join its noise.
    """
    count, unknowns = equations.shape
    place = np.full(unknowns, -1)
    place[core] = np.arange(len(core))
    firsts, weights = equations.indptr[:-1], equations.data
    columns = equations.indices.astype(np.int64)
    rows = np.arange(count).repeat(np.diff(equations.indptr))
    inside = place[columns] >= 0
    leans = np.ones(len(columns), bool)
    leans[firsts] = False
    one_way = totals(rows, leans & ~inside, count) > 0
    held = leans & one_way[rows]
    inside &= ~held
    held_part = csr_array((weights[held], (rows[held], columns[held])), shape=equations.shape)
    precision = 1 / (noise + _squared(held_part) @ variances)
    owner, own = columns[firsts], np.where(inside[firsts], 0, weights[firsts])

    own_precision = totals(owner, precision * own**2, unknowns)
    private = np.divide(1, own_precision, out=np.zeros(unknowns), where=place < 0)
    rows, columns, weights = rows[inside], place[columns[inside]], weights[inside]
    pull = -(precision * own * private[owner])[rows] * weights
    loadings = csr_array(
        (np.r_[pull, np.ones(len(core))], (np.r_[owner[rows], core], np.r_[columns, place[core]])),
        shape=(unknowns, len(core)),
    )
    loadings.eliminate_zeros()
    root = np.sqrt(precision)
    starts = np.r_[0, np.bincount(rows, minlength=count).cumsum()]
    on_core = csr_array((weights * root[rows], columns, starts), shape=(count, len(core)))
    reduced = on_core + weighted_sums(owner[:, None], own * root, unknowns) @ loadings

    covariance = _inverse((reduced.T @ reduced).toarray())
    step = loadings @ (covariance @ (reduced.T @ (root * residuals)))
    step += private * totals(owner, precision * own * residuals, unknowns)
    step -= private * totals(owner, precision * own * (held_part @ step), unknowns)
    return step, Posterior(loadings, covariance, private, ~one_way)


def _inverse(precision: Floats) -> Floats:
    """Every unknown has a prior, so only a fault can make this fail.

    Then no result is better than a patched one: the site keeps its last, and shows the error.
    """
    # LAPACK's own inverse takes a third of the operations of `cho_solve` on the identity.
    inverse, status = lapack.dpotri(*cho_factor(precision, lower=True, check_finite=False))
    lower = np.tril(inverse)
    # Some builds of LAPACK pass a NaN through, and report success.
    if status != 0 or not np.isfinite(lower).all():
        raise np.linalg.LinAlgError(f"The core's precision has no inverse (status {status}).")
    return np.asarray(lower + np.tril(lower, -1).T)


def _quadratic(rows: csr_array, matrix: Floats) -> Floats:
    """The diagonal of rows @ matrix @ rows.T."""
    if rows.shape[0] > CHUNK:
        starts = range(0, rows.shape[0], CHUNK)
        return np.concatenate([_quadratic(rows[start : start + CHUNK], matrix) for start in starts])
    # A row has a handful of entries, so going through their pairs beats the whole product.
    lengths, columns = np.diff(rows.indptr), rows.indices.astype(np.int64)
    row = np.arange(rows.shape[0]).repeat(lengths)
    partners = lengths[row]
    first = np.arange(len(row)).repeat(partners)
    second = np.arange(len(first)) + (rows.indptr[row + 1] - partners.cumsum()).repeat(partners)
    products = rows.data[second] * matrix.take(columns[second] * len(matrix) + columns[first])
    return totals(row, totals(first, products, len(row)) * rows.data, rows.shape[0])


def _row_products(rows: csr_array, dense: Floats) -> Floats:
    row = np.arange(rows.shape[0]).repeat(np.diff(rows.indptr))
    return totals(row, rows.data * dense[row, rows.indices], rows.shape[0])


def _squared(matrix: csr_array) -> csr_array:
    # `power` would sort each row in place, and so lose its owner.
    return csr_array((matrix.data**2, matrix.indices, matrix.indptr), shape=matrix.shape)
