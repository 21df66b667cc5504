"""A *run* is one task of one agent for one user.

A run is *started* through the API or the command line, and then has a *run token*; or it is *inferred*
from a plain key's traffic. Its *owner* is the credential that began the task. A run can *delegate* to a
child run, which never has more than its parent.
"""

from tallygate.runs.finder import Runs
from tallygate.runs.lifecycle import Issued, Lifecycle
from tallygate.runs.narrowing import NewRun
from tallygate.runs.records import Run
from tallygate.runs.tokens import RunTokens

__all__ = ["Issued", "Lifecycle", "NewRun", "Run", "RunTokens", "Runs"]
