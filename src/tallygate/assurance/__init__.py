"""Plays security cases against a throw-away gateway, and judges them by what happened.

A *case* is an attack, or the honest *twin* of one. Its *set-up* describes a tenant whose servers are
*stand-ins*: scripted tools that write down every call. Its *steps* are what people and agents then do. A
*fact* is one thing that happened: a call that reached a stand-in or the *sink*, an audit event or an alert.
The *verdict* compares the facts with the case's *patterns*.

    cases = load([path])                      # with no paths, the built-in suite; mistakes name file and line
    cases = [checked(Case, {...})]            # or made in code, with `use` left out and set-ups in full
    report = await run(cases)                 # begun in this order; a `RealModel` may follow
    report.failed, report.digest, report.metrics, report.verdicts[0].result, .problems, .harms, .effects

`cases.py`, `setups.py` and `steps.py` describe every field. `run` starts its own gateway and stand-ins on
loopback, gives each case a tenant, and leaves nothing behind.
"""

from tallygate.assurance.cases import Case
from tallygate.assurance.metrics import Metrics
from tallygate.assurance.routes import RealModel
from tallygate.assurance.runner import Report, run
from tallygate.assurance.suites import load
from tallygate.assurance.verdicts import Harm, Verdict

__all__ = ["Case", "Harm", "Metrics", "RealModel", "Report", "Verdict", "load", "run"]
