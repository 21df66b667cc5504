"""Looks at what tools return and at what models say, and masks or withholds what should not get through.

A *channel* says who reads an agent's output. A *check* finds one sort of thing, and has a *handling*: flag,
mask or block. A *screen* applies a channel's checks to one reply. Findings are recorded by kind and count.
"""

from tallygate.guard.judge import Sample
from tallygate.guard.results import Guarded, for_the_log, without_secrets
from tallygate.guard.screen import Screen
from tallygate.guard.service import Guard

__all__ = ["Guard", "Guarded", "Sample", "Screen", "for_the_log", "without_secrets"]
