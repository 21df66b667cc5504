"""What a reviewer is asked to pin."""

from collections.abc import Callable
from typing import NamedTuple

from tallygate.registry.reports import Review, Summary
from tallygate.registry.reviewing import Approval


class Proposal(NamedTuple):
    report: Review
    #: It is the reviewer's last review, and not a new reading.
    seen: bool
    pin: Callable[[Approval], Summary]
