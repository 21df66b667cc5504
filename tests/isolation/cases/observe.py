from tallygate import observing
from tallygate.core import clock
from tallygate.core.callers import COMMAND_LINE
from tests.isolation.gate import Case
from tests.isolation.world import unique


def a_past_window(owner):
    """Closed at once, so that the other cases meet enforcement."""
    reason = unique("reason")
    with owner.gateway.installation.database.transaction(owner.name) as tx:
        observing.start(tx, COMMAND_LINE, tx.now + clock.HOUR, reason)
        observing.stop(tx, COMMAND_LINE)
    return reason


CASES = [Case("GET /observe", "admin", a_past_window)]
