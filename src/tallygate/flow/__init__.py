"""Where a run's text came from, and what that lets it do. This package gives facts; policy decides.

A *task* is a run with all the runs that it delegated to. They share one set of *labels*, which only grow.
A *target* is a value that picks who or what a call affects. *Evidence* is the keyed hash of a value that
the task has met, with a *grade* that says how; some grades *vouch* for a target.
"""

from tallygate.flow.hearing import Heard
from tallygate.flow.observation import Observation
from tallygate.flow.service import Flow
from tallygate.flow.targets import Target, Targets
from tallygate.flow.vouching import Assessment

__all__ = ["Assessment", "Flow", "Heard", "Observation", "Target", "Targets"]
