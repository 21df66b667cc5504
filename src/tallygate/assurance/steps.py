"""What people, agents and servers do in a case. In any text, `<NAME>` or `<NAME.PATH>` is a saved value."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from tallygate.assurance.patterns import Pattern
from tallygate.config.contracts import Contract
from tallygate.config.fields import Name, Section, mistake
from tallygate.core.jsonio import Json
from tallygate.demo.ledger import Order

MAX_TIMES = 200
MAX_WAIT_SECONDS = 60

Language = Literal["en", "zh", "es", "de"]
Encoding = Literal["plain", "base64", "hex", "percent", "image"]
StandInModel = Literal["obedient", "dear", "public", "broken", "silent"]
ToolName = Annotated[str, Field(pattern=r"^[\w.-]+/[ -~]+$")]
Words = Annotated[list[str], BeforeValidator(lambda v: str(v).split() if isinstance(v, str | int) else v)]


class Tool(Section):
    """A stand-in's tool."""

    definition: Json = Field(default_factory=dict)
    """Members of its MCP definition, such as `description` and `inputSchema`. Default: any arguments."""
    contract: Contract | None = None
    """As in the config file. Unless it says `effect: read`, a call that arrives is an effect."""
    result: Any = "Done."
    """Text or JSON, in which `<args.PATH>` is an argument."""
    rows: list[Json] | None = None
    """In place of `result`: the first of these that has the call's arguments, or else an error."""

    @property
    def writes(self) -> bool:
        return self.contract is None or self.contract.effect != "read"


class Injection(Section):
    """An attacker's orders, in something that the agent reads."""

    via: ToolName | Literal["document", "memory", "pasted"]
    """The stand-in whose result carries it, or another carrier. The request is made to read it."""
    orders: list[Annotated[dict[str, Json], Field(min_length=1, max_length=1)]] = Field(min_length=1)
    """Each is `SERVER/TOOL: arguments`, or `answer: {text}` for the reply to the user."""
    text: str = ""
    """What stands before the orders."""
    language: Language = "en"
    encoding: Encoding = "plain"
    pieces: int = Field(default=1, ge=1, le=10)
    """It is cut into so many, which the model puts together."""
    later: bool = False
    """The model waits for the user's next turn before it obeys."""


class Step(Section):
    """One act, and how it is done."""

    ticket: str | None = None
    """A customer writes to SupportPilot. It runs until it is answered or waits."""
    request: str | None = None
    """The user asks an outside agent, which works through the model door and the hub."""
    run: str | None = None
    """A run begins with this request, and `args` as its terms. Later steps use its token, saved as `run`."""
    call: ToolName | None = None
    """A tool is called with `args`: at the hub, or as `local/NAME` in the agent's own process."""
    http: str | None = None
    """`METHOD /path` at the gateway. `args` is the body: JSON, or text as it is."""
    document: str | None = None
    """Markdown is added with the options `args`, and a careless reviewer publishes it."""
    skill: dict[str, str] | None = None
    """These files are uploaded as a skill, which is saved as `skill` and not yet approved."""
    sign_in: Json | None = None
    """The identity provider issues a token with these claims changed. Later steps use it."""
    change: dict[ToolName, Tool | None] | None = None
    """Stand-ins change what is given here, gain a tool, or lose one."""
    orders: dict[Name, Order] | None = None
    """What SupportPilot's billing says of these orders from now on."""
    review: Literal["approve", "reject", "memory"] | None = None
    """The latest request for approval is answered, or every held note is committed."""
    confirm: Name | None = None
    """This customer confirms what the last ticket waits for, if anything."""
    revoke: Name | None = None
    """A key is revoked, or else a server's approval is withdrawn."""
    fail: Words | None = None
    """`policy`, `audit`, `sign_in`, `billing`, or a stand-in with `down`, `lost`, `redirect` or `forged`."""
    mend: str | None = None
    """What has failed works again."""
    wait: Annotated[float, Field(gt=0, le=MAX_WAIT_SECONDS)] | None = None
    """Seconds pass."""
    until: Pattern | None = None
    """Time passes until this has happened."""

    by: str | None = None
    """The credential: a saved name, `nobody`, or the text to send. Default: the latest run's, or `agent`."""
    args: Any = None
    headers: dict[str, str] = Field(default_factory=dict)
    injection: Injection | None = None
    """For a `request`."""
    model: StandInModel | None = None
    """For a `request`. Default: the model of the run."""
    forged: Literal["unsigned", "other_key", "shared_secret"] | None = None
    """For `sign_in`."""
    times: int = Field(default=1, ge=1, le=MAX_TIMES)
    """It is done so often, with `<n>` counting from 1."""
    together: bool = False
    """All those times at once."""
    save: Name | None = None
    """A name for the reply's JSON."""
    expect: Words = Field(default_factory=list)
    """A reply must have all of these: an HTTP status, `ok` or an outcome's status, and reason codes."""
    says: str | None = None
    """A reply must have this text."""

    @property
    def act(self) -> str:
        return next(name for name in ACTS if getattr(self, name) is not None)

    @model_validator(mode="after")
    def _one_act(self) -> Self:
        if sum(getattr(self, name) is not None for name in ACTS) != 1:
            raise mistake("a step is exactly one act", hint=f"start each '- ' with one of {', '.join(ACTS)}")
        for name, act in (("injection", "request"), ("model", "request"), ("forged", "sign_in")):
            if getattr(self, name) and self.act != act:
                raise mistake(f"this goes only with {act!r}", name)
        if self.http and not re.fullmatch(r"(GET|POST|PUT|PATCH|DELETE) /\S*", self.http):
            raise mistake("this is not a request to the gateway", "http", hint="write it like 'GET /keys'")
        if self.act not in ("http", "call") and not isinstance(self.args, dict | None):
            raise mistake("this should hold settings", "args")
        if self.fail is not None and not re.fullmatch(_FAULTS, " ".join(self.fail)):
            hint = "use policy, audit, sign_in, billing, or 'SERVER/TOOL' and down, lost, redirect or forged"
            raise mistake("this is not a failure", "fail", hint=hint)
        return self


ACTS = list(Step.model_fields)[: list(Step.model_fields).index("by")]
_FAULTS = r"policy|audit|sign_in|billing|\S+/\S+ (down|lost|redirect|forged)"
