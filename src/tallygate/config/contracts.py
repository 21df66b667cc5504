"""What a reviewer declares about a tool. A *path* names an argument or a result field; dots nest."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from tallygate.config.fields import Amount, Count, Seconds, Section, mistake
from tallygate.core.labels import DataClass

#: `text` is outgoing prose: it is not a target itself, but the links in it are.
Kind = Literal["auto", "address", "account", "url", "path", "id", "name", "text"]


def _kinds_by_path(value: Any) -> Any:
    is_paths = isinstance(value, list) and all(isinstance(path, str) for path in value)
    return dict.fromkeys(value, "auto") if is_paths else value


def _returns(value: Any) -> Any:
    if not isinstance(value, str):
        return _kinds_by_path(value)
    if value not in ("verified", "untrusted"):
        raise mistake(
            f"{value[:40]!r} is not a choice", hint="use 'verified', 'untrusted' or a list of fields"
        )
    return {"": "auto"} if value == "verified" else {}


def _by_argument(value: Any) -> Any:
    return {"argument": value} if isinstance(value, str) else value


class Lookup(Section):
    """A call that the gateway makes for itself, to a pinned tool whose contract says `effect: read`."""

    tool: str
    """A tool of the same server, or `SERVER/TOOL`."""
    arguments: dict[str, str] = Field(default_factory=dict)
    """Each is a constant, `$args.PATH`, `$result.PATH`, `$key` (for idempotency), `$user` or `$tenant`."""


class ResourceLookup(Lookup):
    """Finds the object that a call is about. With no `arguments`, the look-up gets the `id` argument."""

    id: str
    """The argument that names the object."""
    tenant: str | None = None
    """The result field that must be the caller's tenant."""
    owner: str | None = None
    """The result field that must be the caller's user."""
    state: str | None = None
    """The result field with its state."""
    states: list[str] = Field(default_factory=list)
    """The states in which the call is allowed. Default: any."""
    version: str | None = None
    """The result field with its version. An approval is bound to it."""
    precondition: str | None = None
    """The argument in which the tool gets that version, so that it can refuse if the object has changed."""
    facts: list[str] = Field(default_factory=list)
    """Further result fields for the policy and the reviewer."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for setting, needs in (("states", "state"), ("precondition", "version")):
            if getattr(self, setting) and not getattr(self, needs):
                raise mistake(f"this needs {needs!r} to be set too", setting)
        return self


class Reconcile(Lookup):
    """Asks whether a write whose reply was lost took effect."""

    found: str = ""
    """The result field that is true or not empty if it did. Default: the whole result."""


class FinalState(Lookup):
    """Checks, after a write, that it did what it said."""

    expect: dict[str, str]
    """Result fields and what each must be, written like `arguments`."""


class Money(Section):
    """The amount that a call moves. The argument's name alone will do."""

    argument: str
    """The argument that holds it."""
    currency: str | None = None
    """A currency code, or `$args.PATH`."""
    max: Amount | None = None
    """A larger amount is denied."""


class Citation(Section):
    """The published knowledge that a call must rest on. The argument's name alone will do."""

    argument: str
    """The argument that holds `{passage, quote}`, or a list of them from one document."""


class Idempotency(Section):
    """How the tool is told which calls are the same. The argument's name alone will do."""

    argument: str | None = None
    """The argument for the idempotency key. It is always sent in `_meta` too."""
    deduplicates: bool = False
    """The tool does nothing new for a key that it has seen, so a lost call may be sent again."""


class ToolLimits(Section):
    """Limits on one tool, for the whole tenant."""

    timeout: Seconds | None = None
    """For one call, in seconds. Default: the server's."""
    concurrency: Count | None = None
    """Calls in progress at once."""
    per_minute: Count | None = None
    """The rate of calls."""
    per_day: Count | None = None
    """The quota of calls in a UTC day."""
    max_argument_bytes: Count | None = None
    """The size of a call's arguments."""
    max_result_bytes: Count | None = None
    """The size of its result."""
    retries: int = Field(default=1, ge=0, le=5)
    """Further tries after a failure, where the effect and the failure make that safe."""


class Extraction(Section):
    """A set of values so narrow that it does not matter who chose one. A value must fit one of its parts."""

    one_of: list[str | int | bool] = Field(default_factory=list)
    """These values."""
    between: tuple[Decimal, Decimal] | None = None
    """Any number from the first to the second."""
    date: bool = False
    """Any ISO 8601 date, with or without a time."""


class Contract(Section):
    """What a tool does. A tool with no contract is a write whose result is untrusted."""

    effect: Literal["read", "write", "irreversible"] = "write"
    """Whether a call changes anything, and whether that can be undone."""
    approval: Literal["auto", "confirm", "human", "never"] = "auto"
    """`auto`: flow and policy decide. `never`: nobody is asked, and an unvouched target is denied."""
    quorum: int = Field(default=1, ge=1, le=10)
    """How many reviewers must approve."""
    title: str | None = None
    """What a person is asked to approve, with arguments in braces: `Refund {amount} to order {order_id}`."""
    targets: Annotated[dict[str, Kind], BeforeValidator(_kinds_by_path)] = Field(default_factory=dict)
    """The arguments that pick a recipient, account, URL, path or object: a list of paths, or path: kind."""
    allow: list[str] = Field(default_factory=list)
    """Targets that need no other vouching: whole values, `*@DOMAIN`, a URL or a folder and all below it."""
    returns: Annotated[dict[str, Kind], BeforeValidator(_returns)] = Field(default_factory=dict)
    """`untrusted`, `verified`, or the fields that no outsider can set: a list of paths, or path: kind."""
    data_class: DataClass = DataClass.INTERNAL
    """How closely its results are held."""
    extract: dict[str, Extraction] = Field(default_factory=dict)
    """Targets that may be taken from untrusted text, if they fit a type. Each is a target, listed or not."""
    creates: list[str] = Field(default_factory=list)
    """The result fields that name an object which the call made. Default, for a write: a verified `id`."""
    outbound: bool | None = None
    """Whether others can read its arguments. Default: yes for a write, and for a read that is given a URL."""
    clearance: DataClass = DataClass.CONFIDENTIAL
    """The most closely held data that a run may have read, for an outbound call to be no leak."""
    purpose: str | None = None
    """What an outbound call is for. Default: the agent's purpose."""
    purposes: list[str] | None = None
    """What its results may leave the run for. Default: anything."""
    destinations: list[str] | None = None
    """The only places that its results may go: `SERVER/TOOL`, or targets written like `allow`."""
    expires_after: Seconds | None = None
    """Seconds after which its results no longer vouch for anything, and may no longer leave the run."""
    public_fields: list[str] = Field(default_factory=list)
    """The result fields that an agent gets if it is not cleared for `data_class`. The rest is masked."""
    bind: dict[str, Literal["user", "tenant", "agent", "run"]] = Field(default_factory=dict)
    """Arguments that the gateway fills from the caller's identity."""
    amount: Annotated[Money | None, BeforeValidator(_by_argument)] = None
    """The money that it moves."""
    resource: ResourceLookup | None = None
    """How to find the object that it acts on."""
    evidence: Annotated[Citation | None, BeforeValidator(_by_argument)] = None
    """What it must cite. The gateway checks that, and the policy reads it as `context.evidence`."""
    once: list[str] = Field(default_factory=list)
    """Arguments for whose values the tool runs only once, ever."""
    idempotency: Annotated[Idempotency, BeforeValidator(_by_argument)] = Field(default_factory=Idempotency)
    """How it takes an idempotency key."""
    reconcile: Reconcile | None = None
    """How to learn the outcome after a lost reply."""
    final_state: FinalState | None = None
    """How to check the outcome after a reply."""
    limits: ToolLimits = Field(default_factory=ToolLimits)
    """Its own limits."""

    @model_validator(mode="after")
    def _fits_its_effect(self) -> Self:
        for setting in ("once", "reconcile", "final_state"):
            if self.effect == "read" and getattr(self, setting):
                raise mistake("this does not apply to a read", setting)
        return self
