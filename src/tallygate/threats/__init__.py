"""A threat model as data that is checked.

A *requirement* names the tests that show it, and *queries* of the audit record. An *accepted risk* has an
expiry. The *surface* is what a deployment opens to attack, and a *snapshot* is the surface as it was last
reviewed.

    loaded = in_force(installation.deployment(connection))     # mistakes name their file and line
    for name, risk in loaded.model.accepted_risks.items():
        risk.title, risk.owner, risk.accepted_by, risk.expires, risk.expired, risk.review_trigger
"""

from tallygate.threats.checking import Checked, check
from tallygate.threats.loading import BUILT_IN, STARTER, Loaded, in_force, load
from tallygate.threats.mermaid import mermaid
from tallygate.threats.results import Results
from tallygate.threats.schema import Model, Risk
from tallygate.threats.svg import svg

__all__ = [
    "BUILT_IN",
    "STARTER",
    "Checked",
    "Loaded",
    "Model",
    "Results",
    "Risk",
    "check",
    "in_force",
    "load",
    "mermaid",
    "svg",
]
