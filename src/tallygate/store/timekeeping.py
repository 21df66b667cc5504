"""Replicas take their time from PostgreSQL, so that they agree on windows, rates and expiry."""

import time

from sqlalchemy import Connection

from tallygate.core import clock

FOLLOW_SECONDS = 2
_NANOSECONDS = "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint * 1000"


def follow(connection: Connection) -> None:
    asked = time.monotonic_ns()
    reading: int = connection.exec_driver_sql(_NANOSECONDS).scalar_one()
    clock.follow(reading, asked, time.monotonic_ns())


def skew() -> float:
    """How far this host's own clock is ahead of the one that is followed, in seconds."""
    return (time.time_ns() - clock.now_ns()) / 1e9
