"""Numbers as researchers read them."""

import math

SURE = 0.99
"""A higher probability is shown only as higher than this."""


def percent(share: float) -> str:
    """Two figures or so, and never rounded to a certainty that is not there."""
    if 0.995 <= share < 1:
        return ">99%"
    if 0 < share < 0.0005:
        return "<0.1%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%" if share < 0.0995 else f"{share:.0%}"


def chance(probability: float) -> str:
    """Rounded away from the bars at 10% and 90%, so that a figure never contradicts its state."""
    if not 0.01 <= probability <= SURE:
        return "<1%" if probability < 0.5 else ">99%"
    hundredths = round(100 * probability, 9)
    return f"{math.floor(hundredths) if probability > 0.5 else math.ceil(hundredths)}%"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
