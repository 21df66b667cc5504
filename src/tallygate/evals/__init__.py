"""Keeps a tenant's evaluation results, and says what changed between them.

A *run* is one pass over a *dataset*, at a *digest*, by one *variant* (a model, a prompt, an agent). Runs with
the same dataset and variant form a *series*. A run's *baseline* is the run that its series has pinned, or
else the one before it. A *failure* opens when a case fails, is *triaged* by a person, and is *fixed* by the
first later run of its series in which the case passes.
"""

from tallygate.evals import failures, runs
from tallygate.evals.comparison import Comparison
from tallygate.evals.recording import Recorded, record
from tallygate.evals.submissions import Result, Submission

__all__ = ["Comparison", "Recorded", "Result", "Submission", "failures", "record", "runs"]
