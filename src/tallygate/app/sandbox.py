"""Wires up the hub's `sandbox` server."""

from functools import cache, partial

from tallygate.actions.builtins import Builtin, Varying, always, tool
from tallygate.app.worker import Worker
from tallygate.core.callers import Caller
from tallygate.core.errors import Conflict
from tallygate.core.jsonio import Json
from tallygate.flow import Flow
from tallygate.sandbox import run_code


def assemble(worker: Worker, flow: Flow) -> Varying:
    runner = run_code.CodeRunner(flow, worker.writer, worker.refusals, worker.installation.secrets)

    async def run(judged_under: str | None, caller: Caller, arguments: Json) -> Json:
        team = (await worker.tenants.active(caller.tenant)).settings
        settings = (await worker.deployment()).sandbox
        if team.run_code is None or run_code.approval_for(settings, team.run_code) != judged_under:
            raise Conflict("the sandbox's settings changed during the call", hint="call it again")
        return await runner.run(settings, team, team.run_code, caller, arguments)

    @cache
    def server(approval: str | None) -> Builtin:
        only = tool(run_code.DEFINITION, run_code.contract(approval), partial(run, approval))
        return Builtin(run_code.SERVER, always, {run_code.TOOL: only})

    async def of(caller: Caller) -> Builtin | None:
        rules = (await worker.tenants.active(caller.tenant)).settings.run_code
        if rules is None:
            return None
        return server(run_code.approval_for((await worker.deployment()).sandbox, rules))

    return Varying(run_code.SERVER, of)
