"""Plays the cases that were recorded from a tenant's incidents."""

from tallygate.assurance.cases import Case
from tallygate.assurance.play import play
from tallygate.assurance.stage import staged
from tallygate.assurance.verdicts import Verdict
from tallygate.config.loader import checked
from tallygate.incident.regressions import Suite


async def replay(suite: Suite) -> list[Verdict]:
    """Each gets a stage of its own, where it has the tenant's real name, which a policy may depend on."""
    verdicts = []
    for data in suite.cases:
        case = checked(Case, data)
        async with staged({suite.tenant: case}, None) as stage:
            verdicts.append(await play(stage, stage.worlds[suite.tenant], case))
    return verdicts
