"""The registry's stage that plays an artifact's cases.

`assurance` starts a gateway of its own, so it runs as a command that gets none of this one's secrets.
"""

import asyncio
import os
import sys
import tempfile
from functools import partial

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection

from tallygate.app.installation import Installation
from tallygate.core import jsonio
from tallygate.core.callers import Actor
from tallygate.core.errors import Conflict, Refusal, Unavailable
from tallygate.core.findings import Finding, verdict
from tallygate.identity import tenants
from tallygate.incident import copies
from tallygate.registry import Artifact, Candidate, Kind, Stage, Version, examine, overview, records, trials
from tallygate.registry.trials import Order
from tallygate.skills import records as skill_records
from tallygate.skills.loading import MANIFEST, as_text
from tallygate.store import Transaction, Vault

MAX_SECONDS = 600
#: In one process. Further reviews wait their turn, within the same time limit.
MAX_AT_ONCE = 2

_COMMAND = (sys.executable, "-P", "-m", "tallygate", "redteam", "trial", "--json")
_turns = asyncio.Semaphore(MAX_AT_ONCE)


def stage(installation: Installation) -> Stage:
    async def play(candidate: Candidate) -> Candidate:
        order = await installation.database.read(partial(_order, installation.vault, candidate))
        return candidate.adding(await _carry_out(order)) if order else candidate

    return Stage(trials.STAGE, play)


async def play_again(installation: Installation, actor: Actor, artifact: Artifact, number: int | None) -> int:
    """Replaces a stored version's results, and returns its number."""
    database = installation.database
    if await database.read(partial(trials.order_for, artifact=artifact)) is None:
        hint = "list them under the tenant's registry.cases or registry.exposure"
        raise Refusal(f"no cases are named for {artifact}", hint=hint)
    version = await database.read(lambda connection: overview.chosen(connection, artifact, number))
    dossier = trials.without_results(await database.read(partial(artifact.dossier, version=version)))
    is_skill = artifact.kind is Kind.SKILL
    files = (await skill_records.load(database, artifact, version)).files if is_skill else {}
    played = await examine(Candidate(artifact, version.content, dossier, files), [stage(installation)])
    await database.write(artifact.tenant, partial(_store, actor, version, played))
    return version.number


def _store(actor: Actor, version: Version, played: Candidate, tx: Transaction) -> None:
    artifact = played.artifact
    if artifact.latest(tx.connection, version=version.number, digest=version.digest) is None:
        raise Conflict("that version was replaced while its cases were played", hint="try again")
    artifact.update(tx, version, dossier=jsonio.encode(played.dossier).decode())
    artifact.audit(tx, actor, "test", version, verdict=verdict(played.dossier.findings))


def _order(vault: Vault, candidate: Candidate, connection: Connection) -> Order | None:
    artifact = candidate.artifact
    if (order := trials.order_for(connection, artifact)) is None:
        return None
    if order.paths and not tenants.get(connection, artifact.tenant).in_config:
        raise Refusal("files of cases can be named only in the operator's config file")
    setup = copies.setup_of(connection, vault, artifact.tenant)
    if artifact.kind is Kind.MCP_SERVER:
        record = records.get(connection, vault, artifact.tenant, artifact.name)
        setup["servers"][artifact.name] = copies.tools_of(record, candidate.content["items"])
    elif artifact.kind is Kind.AGENT:
        setup["settings"]["agents"][artifact.name] = candidate.content
    # Without its manifest, a skill's unapproved code gets no network, file or secret.
    texts = {path: as_text(data) for path, data in candidate.files.items() if path != MANIFEST}
    return replace(order, setup=setup, files={path: text for path, text in texts.items() if text is not None})


async def _carry_out(order: Order) -> list[Finding]:
    try:
        async with asyncio.timeout(MAX_SECONDS), _turns:
            with tempfile.TemporaryDirectory(prefix="tallygate-trial-") as folder:
                output = await _output(jsonio.encode(order), folder)
    except TimeoutError:
        raise Unavailable(f"the cases took over {MAX_SECONDS} s") from None
    answer = jsonio.parse_object(output or b"{}")
    if "findings" not in answer:
        raise Refusal(answer["error"]["message"] if answer else "the process that plays the cases failed")
    return msgspec.convert(answer["findings"], list[Finding])


async def _output(order: bytes, folder: str) -> bytes:
    inherited = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    process = await asyncio.create_subprocess_exec(
        *_COMMAND,
        cwd=folder,
        env=inherited | dict.fromkeys(("HOME", "TALLYGATE_HOME", "TMPDIR"), folder),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
    )
    try:
        return (await process.communicate(order))[0]
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
