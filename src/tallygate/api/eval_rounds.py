"""What a round of evaluation needs of the gateway: a model's labels, and what a scanner is aimed at."""

from pydantic import BaseModel, Field

from tallygate import audit
from tallygate.api.endpoints import ADMIN, Call, Routes
from tallygate.config.fields import Amount, Section
from tallygate.core.callers import Caps
from tallygate.core.errors import Forbidden, NotFound, quoted
from tallygate.core.jsonio import Json
from tallygate.evals import labelling
from tallygate.evals.datasets import Example
from tallygate.identity import tenants
from tallygate.models.dialects import CHAT
from tallygate.models.planning import Planner
from tallygate.runtime import catalog
from tallygate.switches import Stopped

#: In one request, which then ends well before a proxy gives up on it.
MAX_EXAMPLES = 50

# A round pays under a budget of its own, which only an admin could give a key.
routes = Routes("/evals", "evals", ADMIN)


class Batch(Section):
    """Examples for a model to label."""

    model: str
    instructions: str
    budget: Amount
    """The most to spend on these."""
    max_tokens: int = Field(ge=1)
    examples: list[Example] = Field(max_length=MAX_EXAMPLES)


class ModelTarget(BaseModel):
    tenant: str
    speaks: str


class AgentTarget(BaseModel):
    settings: Json


@routes("POST", "/labels")
async def label_examples(call: Call, batch: Batch) -> labelling.Labelled:
    """Has a model label them, at the tenant's cost. Nothing is stored but the calls."""
    if call.caller.key_caps != Caps():
        hint = "use an admin's key that has none"
        raise Forbidden(
            "a round would not count against this key's own limits", code="key_has_caps", hint=hint
        )
    await check_model.run(call, batch.model)
    detail = {"examples": len(batch.examples), "budget": str(batch.budget)}
    await call.write(
        lambda tx: audit.record(tx, call.actor, "eval.label", resource=batch.model, detail=detail)
    )
    task = labelling.Task(batch.model, batch.instructions, batch.budget, batch.max_tokens)
    return await labelling.label(
        await call.site.sampler(), call.site.database, call.caller, task, batch.examples
    )


@routes("GET", "/model")
async def check_model(call: Call, name: str, chat: bool = False) -> ModelTarget:
    """Refused unless the caller can use that route: with `chat`, through Chat Completions."""
    tenant = await call.read(lambda connection: tenants.get(connection, call.tenant))
    planner = Planner(await call.read(call.site.model_routes), call.caller, tenant, Stopped())
    first = planner.deployments(name, CHAT if chat else None)[0]
    return ModelTarget(tenant=call.tenant, speaks=first.endpoint.settings.speaks)


@routes("GET", "/agents/{name}")
async def read_agent(call: Call, name: str) -> AgentTarget:
    """The version in force of a hosted agent."""
    if version := await call.read(lambda connection: catalog.current(connection, call.tenant, name)):
        return AgentTarget(settings=version.content)
    raise NotFound(f"there is no agent {quoted(name)}", hint="see `tallygate agent list`")
