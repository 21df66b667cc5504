"""Wires up skills, and the hub's `skills` server."""

from functools import cache, partial

from tallygate import api
from tallygate.actions.builtins import Builtin, Varying, always, tool
from tallygate.app import metered, registry
from tallygate.app.installation import Installation
from tallygate.app.worker import Worker
from tallygate.core.callers import Caller
from tallygate.core.jsonio import Json
from tallygate.doors.admission import Admission
from tallygate.flow import Flow
from tallygate.guard import Sample
from tallygate.sandbox.run_code import CodeRunner
from tallygate.skills import definitions
from tallygate.skills.definitions import DEFINITIONS, LIST, READ, READING, RUN, RUN_WITH_EFFECTS, SERVER
from tallygate.skills.intake import Intake
from tallygate.skills.running import Runner
from tallygate.skills.shelf import Shelf, runner_of


def assemble(worker: Worker, admission: Admission, flow: Flow, sample: Sample) -> Varying:
    installation, shelf = worker.installation, Shelf(worker.changes, worker.switches)
    runner = Runner(shelf, CodeRunner(flow, worker.writer, worker.refusals, installation.secrets))
    worker.routers.append(lambda: api.skill_uploads.router(admission, intake(installation, sample)))

    async def run(name: str, caller: Caller, arguments: Json) -> Json:
        team = (await worker.tenants.active(caller.tenant)).settings
        return await runner.run(name, (await worker.deployment()).sandbox, team, caller, arguments)

    @cache
    def server(runners: frozenset[str | None], approval: str) -> Builtin:
        tools = {
            LIST: tool(DEFINITIONS[LIST], READING, shelf.list),
            READ: tool(DEFINITIONS[READ], READING, shelf.read),
        }
        for name, asks in ((RUN, None), (RUN_WITH_EFFECTS, approval)):
            if name in runners:
                tools[name] = tool(DEFINITIONS[name], definitions.running(asks), partial(run, name))
        return Builtin(SERVER, always, tools)

    async def of(caller: Caller) -> Builtin | None:
        if not (approved := await shelf.releases.every(caller)):
            return None
        team = (await worker.tenants.active(caller.tenant)).settings
        return server(frozenset(map(runner_of, approved.values())), team.skills.approval)

    return Varying(SERVER, of)


def intake(installation: Installation, sample: Sample | None = None) -> Intake:
    """A command has no `sample`."""
    return Intake(
        installation.database,
        partial(registry.supply_chain, installation, for_command=sample is None),
        lambda connection: (
            registry.in_force(installation, connection, section="sandbox", for_command=sample is None).sandbox
        ),
        partial(metered.sampler, installation, sample),
        registry.stages(installation),
    )
