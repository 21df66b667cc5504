"""When work that was put off is due. A clock that is set back must not strand it."""

from sqlalchemy import ColumnElement

from tallygate.core import clock

#: Nothing that uses this is put off for longer, so a later time was written before the clock was set back.
MAX_DELAY = 2 * clock.MINUTE


def is_due(moment: int | None, now: int) -> bool:
    return moment is not None and not now < moment <= now + MAX_DELAY


def where_due(column: ColumnElement[int], now: ColumnElement[int] | int) -> ColumnElement[bool]:
    # The first term is what lets a partial index be used.
    return column.is_not(None) & ~column.between(now + 1, now + MAX_DELAY)
