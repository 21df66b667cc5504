"""Signing and verifying the caller's own audit chain, and the export of everybody's checkpoints."""

from pydantic import BaseModel

from tallygate import audit
from tallygate.api.endpoints import Call, Holder, Needs, Routes
from tallygate.config.fields import Section
from tallygate.core.callers import Scope
from tallygate.core.errors import Conflict, Refusal
from tallygate.incident.checkpoints import Exporter

routes = Routes("/audit", "audit", Needs(Scope.AUDIT, Holder.EITHER))


class Anchors(Section):
    anchors: list[audit.Anchor]
    """What each checkpoint vouches for."""


class Exported(BaseModel):
    ok: bool
    sent: int
    problems: dict[str, str]


@routes("POST", "/checkpoints", status=201)
async def sign_checkpoint(call: Call) -> audit.Checkpoint:
    """Signs the chain as it stands, if it verifies. Keep the result away from the gateway."""
    return await call.scan(lambda connection: call.site.notary.sign(connection, call.tenant))


@routes("POST", "/verify")
async def verify_chain(call: Call, checkpoint: audit.Checkpoint | None = None) -> audit.Verdict:
    """Checks the stored chain, against the last checkpoint signed here and the one in the body."""
    anchors = [checkpoint.anchor(call.site.notary.public_key, call.tenant)] if checkpoint else []
    return await call.scan(lambda connection: call.site.notary.verify(connection, call.tenant, anchors))


@routes("POST", "/verify/anchors")
async def verify_against_anchors(call: Call, given: Anchors) -> audit.Verdict:
    """The same, for many checkpoints whose signatures the caller has checked. Others' are left out."""
    own = [anchor for anchor in given.anchors if anchor.tenant == call.tenant]
    return await call.scan(lambda connection: call.site.notary.verify(connection, call.tenant, own))


@routes("GET", "/public-key")
async def read_public_key(call: Call) -> dict[str, str]:
    """The Ed25519 key that signs checkpoints, in hex."""
    return {"public_key": call.site.notary.public_key}


@routes("POST", "/checkpoints/export", Needs(Scope.AUDIT, Holder.OPERATOR))
async def export_checkpoints(call: Call) -> Exported:
    """Sends every tenant's checkpoint now, to where the config file says. Needs the operator's key."""
    site = call.site
    if (wanted := (await site.deployment()).checkpoints) is None:
        raise Refusal("no destination is set", hint="add 'checkpoints' to the config file, and serve it")
    done = await Exporter(site.database, site.notary, site.secrets, await site.egress()).round(wanted)
    if done is None:
        raise Conflict("a worker is exporting them now", code="export_under_way")
    await call.write(lambda tx: audit.record(tx, call.actor, "audit.send", detail={"sent": done.sent}))
    return Exported(ok=not done.problems, sent=done.sent, problems=done.problems)
