"""Random draws that depend only on a seed and a key, so that any run can be repeated."""

from hashlib import blake2b

import numpy as np


def _bits(seed: int, key: tuple[int | str, ...]) -> int:
    text = "\x1f".join(map(str, (seed, *key)))
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


def uniform(seed: int, *key: int | str) -> float:
    """One draw from [0, 1): the same for the same seed and key, on every machine."""
    return (_bits(seed, key) >> 11) / 2**53


def generator(seed: int, *key: int | str) -> np.random.Generator:
    """A stream of draws of its own for this seed and key."""
    return np.random.default_rng(_bits(seed, key))
