"""Ids name things and grant nothing, so they need to be unique but not secret."""

import random

from tallygate.core import clock


def new_id(prefix: str, moment: int | None = None) -> str:
    """Ids sort by time, which keeps inserts at the end of an index and makes them page cursors."""
    return f"{prefix}_{moment or clock.now():011x}{random.getrandbits(72):018x}"


def first_id(prefix: str, moment: int) -> str:
    """A bound that sorts before every id made at `moment` or later."""
    return f"{prefix}_{max(moment, 0):011x}"
