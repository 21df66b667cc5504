"""What one worker has learned about a deployment from its own calls."""

import time
from collections.abc import Iterable
from contextlib import suppress
from email.utils import parsedate_to_datetime

from tallygate.core import clock

MAX_RETRY_AFTER_SECONDS = 600


class Health:
    """Times are those of `time.monotonic`."""

    def __init__(self, cooldown: float) -> None:
        self._cooldown = cooldown
        #: Until then it is tried only after all others.
        self.cool_until = 0.0
        #: Until then it is not tried at all, as its provider asked.
        self.barred_until = 0.0

    def trying(self) -> None:
        """After a failure, one call finds out whether it is back while the others stay away."""
        if self.cool_until:
            self.cool_until = time.monotonic() + self._cooldown

    def worked(self) -> None:
        self.cool_until = 0

    def failed(self, headers: Iterable[tuple[bytes, bytes]]) -> None:
        now, pause = time.monotonic(), _retry_after(dict(headers))
        if pause > 0:
            self.cool_until, self.barred_until = 0, now + min(pause, MAX_RETRY_AFTER_SECONDS)
        else:
            self.cool_until = now + self._cooldown


def _retry_after(headers: dict[bytes, bytes]) -> float:
    with suppress(KeyError, ValueError):
        return float(headers[b"retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers[b"retry-after"])
    with suppress(KeyError, ValueError, OverflowError):
        moment = parsedate_to_datetime(headers[b"retry-after"].decode())
        return moment.timestamp() - clock.to_datetime(clock.now()).timestamp()
    return 0
