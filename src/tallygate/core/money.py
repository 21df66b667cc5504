"""Money is an integer count of nano-units of the deployment's one currency."""

from decimal import Decimal

NANO = 10**9
#: The largest amount, in whole units, that a 64-bit column of nano-units holds.
MAX_AMOUNT = 9_000_000_000


def to_nano(amount: Decimal) -> int:
    return int(amount * NANO)


def to_text(nano: int) -> str:
    """A plain decimal with no exponent and no trailing zeros."""
    return f"{(Decimal(nano) / NANO).normalize():f}"
