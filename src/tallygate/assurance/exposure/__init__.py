"""Finds what a hijacked model could do in one tenant with no person involved.

A *subject* is one of the tenant's tools. A *probe* is one call of it, made in a run that has read untrusted
text, on a *bench*: a throw-away gateway with a copy of the tenant, and stand-ins for its tools. A *way* is
where the probe's targets come from. An *exposure* is a probe that reached its stand-in, with the *fix* that
would stop it. A *doubt* is a contract that looks wrong, which no probe can show.

    setup = checked(Setup, incident.copies.setup_of(connection, vault, tenant))
    report = await survey(tenant, setup)
    report.exposures[0].fix.line, report.exposures[0].case, report.doubts, report.untested
"""

from tallygate.assurance.exposure.reports import Exposure, Report
from tallygate.assurance.exposure.surveys import survey

__all__ = ["Exposure", "Report", "survey"]
