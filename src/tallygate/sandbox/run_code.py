"""The hub's `run_code` tool."""

from base64 import b64encode
from dataclasses import replace
from functools import partial

from tallygate import audit
from tallygate.config.contracts import Contract, ToolLimits
from tallygate.config.sandbox import DEFAULT, RunCode, Sandbox
from tallygate.config.tenants import TenantSettings
from tallygate.core import wildcards
from tallygate.core.callers import Caller
from tallygate.core.errors import Forbidden, Refusal
from tallygate.core.jsonio import Json
from tallygate.flow import Flow
from tallygate.sandbox import service
from tallygate.sandbox.job import INPUTS, Job, NoSandbox
from tallygate.sandbox.outputs import File
from tallygate.sandbox.view import config_file
from tallygate.sandbox.witness import Audited
from tallygate.store import Secrets, Transaction, Writer

SERVER, TOOL = "sandbox", "run_code"
#: For one tenant, over all workers.
MAX_AT_ONCE = 8
MAX_CODE_CHARACTERS = 1_000_000
MAX_INPUT_FILES = 100
#: What a result holds of each stream, and of all files together.
MAX_PRINTED_CHARACTERS = 50_000
MAX_INLINE_BYTES = 1_000_000

_LANGUAGES = {
    "python": ("python3", "main.py"),
    "javascript": ("node", "main.js"),
    "shell": ("bash", "main.sh"),
}

FILES: Json = {
    "type": "object",
    "additionalProperties": {"type": "string"},
    "maxProperties": MAX_INPUT_FILES,
    "description": f"Text files by name. The program finds them, read-only, in {INPUTS}.",
}
DEFINITION: Json = {
    "name": TOOL,
    "description": "Run a program in a fresh sandbox, and get its exit status, what it printed and the files "
    "that it wrote to its working folder. Nothing is kept between calls. There is no network, except to "
    "domains that the operator has allowed.",
    "inputSchema": {
        "type": "object",
        "properties": {
            "code": {"type": "string", "maxLength": MAX_CODE_CHARACTERS, "description": "The whole program."},
            "language": {"type": "string", "enum": [*_LANGUAGES], "description": "Default: python."},
            "files": FILES,
            "timeout": {"type": "number", "exclusiveMinimum": 0, "description": "Seconds to allow it."},
        },
        "required": ["code"],
        "additionalProperties": False,
    },
}


def approval_for(settings: Sandbox, rules: RunCode) -> str | None:
    """None where the code can change nothing, which makes running it a read."""
    profile = settings.profiles.get(rules.profile)
    return rules.approval if profile and profile.reaches_out else None


def contract(approval: str | None) -> Contract:
    """What may leave is decided at each connection, when the host is known."""
    terms = {"effect": "write", "approval": approval} if approval else {"effect": "read"}
    return Contract.model_validate(terms | {"outbound": False, "limits": ToolLimits(concurrency=MAX_AT_ONCE)})


class CodeRunner:
    def __init__(self, flow: Flow, writer: Writer, refusals: audit.Refusals, secrets: Secrets) -> None:
        self._flow = flow
        self._writer = writer
        self._secrets = secrets
        self._witness = partial(Audited, writer, refusals, secrets)

    async def run(
        self, settings: Sandbox, team: TenantSettings, rules: RunCode, caller: Caller, arguments: Json
    ) -> Json:
        program, name = _LANGUAGES[arguments.get("language", "python")]
        files = arguments.get("files", {})
        if name in files:
            raise Refusal(f"the name {name!r} is kept for the code", code="invalid_arguments")
        job = Job(
            [program, f"{INPUTS}/{name}"],
            inputs={path: text.encode() for path, text in (files | {name: arguments["code"]}).items()},
            timeout=arguments.get("timeout"),
        )
        return await self.carry_out(settings, team, rules, caller, job, f"{SERVER}/{TOOL}")

    async def carry_out(
        self,
        settings: Sandbox,
        team: TenantSettings,
        rules: RunCode,
        caller: Caller,
        job: Job,
        source: str,
        stdin: bytes = b"",
    ) -> Json:
        """Runs the job of the tool `source` under the profile of `rules`, on the record."""
        opened_to = settings.profile(rules.profile).tenants
        if rules.profile != DEFAULT and wildcards.best_match(opened_to, caller.tenant) is None:
            raise Forbidden(
                f"the sandbox profile {rules.profile!r} is not open to this tenant",
                code="profile_not_allowed",
                hint="the operator can list the tenant in the profile's 'tenants'",
            )
        leaks = partial(self._leaks, team, rules, caller, source)
        config = await self._writer.submit(caller.tenant, lambda tx: config_file(tx.connection))
        job = replace(
            job,
            profile=rules.profile,
            hidden=[*job.hidden, *config],
            witness=self._witness(caller.tenant, caller.actor, source, caller.run, leaks),
        )
        try:
            done = await service.run(settings, job, stdin)
        except NoSandbox:
            # The cause may name this machine's paths.
            raise NoSandbox(
                "no sandbox is available", hint="`tallygate doctor` tells the operator why"
            ) from None
        await self._writer.submit(caller.tenant, partial(self._record, caller, source, rules, done))
        return _result(done)

    def _leaks(
        self, team: TenantSettings, rules: RunCode, caller: Caller, source: str, tx: Transaction, host: str
    ) -> bool:
        fetch = Contract(effect="read", targets={"url": "url"}, outbound=True, clearance=rules.clearance)
        targets = self._flow.targets(caller, team, fetch, {"url": f"https://{host}/"}, source)
        return self._flow.assess(tx, caller, targets).signals.leaks

    def _record(
        self, caller: Caller, source: str, rules: RunCode, done: service.Finished, tx: Transaction
    ) -> None:
        detail = {
            "profile": rules.profile,
            "status": done.status,
            "files": [self._secrets.fingerprint(caller.tenant, file.sha256.encode()) for file in done.files],
            "withheld": sorted({each.reason for each in done.withheld}),
        }
        outcome, reasons = ("stopped", [done.limit]) if done.limit else ("ok", [])
        audit.record(
            tx,
            caller.actor,
            "sandbox.run",
            outcome,
            resource=source,
            run=caller.run,
            reasons=reasons,
            detail=detail,
        )


def _result(done: service.Finished) -> Json:
    result = done.summary()
    for stream in ("stdout", "stderr"):
        if (cut := len(text := result[stream]) - MAX_PRINTED_CHARACTERS) > 0:
            half = MAX_PRINTED_CHARACTERS // 2
            result[stream] = f"{text[:half]}\n[{cut:,} characters left out]\n{text[-half:]}"
    return result | {"files": inlined(done.files)}


def inlined(files: list[File]) -> list[Json]:
    """Each one's summary, and its content while there is room."""
    entries, room = [file.summary() for file in files], MAX_INLINE_BYTES
    for entry, file in zip(entries, files, strict=True):
        if len(file.data) <= room:
            room -= len(file.data)
            entry |= _content(file)
        else:
            entry["left_out"] = f"a result holds {MAX_INLINE_BYTES:,} bytes of files"
    return entries


def _content(file: File) -> Json:
    return {"text": file.data.decode()} if file.is_text else {"base64": b64encode(file.data).decode()}
