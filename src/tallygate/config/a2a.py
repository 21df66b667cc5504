"""Settings for remote agents, and for offering hosted ones."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from tallygate.config.contracts import ToolLimits
from tallygate.config.credentials import Credential
from tallygate.config.fields import HeaderValue, Name, Seconds, Section, Url, mistake
from tallygate.config.manifests import Manifest
from tallygate.config.webhooks import SigningKey
from tallygate.core.labels import DataClass

Days = Annotated[int, Field(ge=0, le=36_500)]


def public_key(written: str | dict[str, Any]) -> Any:
    """Only a public key will do: whoever holds a shared secret can sign with it."""
    import jwt
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import load_pem_public_key

    try:
        key = load_pem_public_key(written.encode()) if isinstance(written, str) else jwt.PyJWK(written).key
    except (ValueError, TypeError, KeyError, UnsupportedAlgorithm, jwt.PyJWTError):
        key = None
    if not hasattr(key, "verify"):
        raise mistake("this is not a public key", hint="give it as PEM text or as a JWK")
    return key


def _usable(written: str | dict[str, Any]) -> str | dict[str, Any]:
    public_key(written)
    return written


class RemoteAgent(Section):
    """An agent that speaks A2A 1.0 over JSON-RPC."""

    url: Url = Field(repr=False)
    """Its base address, or that of its card if this ends in `.json`."""
    keys: list[Annotated[str | dict[str, Any], AfterValidator(_usable)]] = Field(
        default_factory=list, max_length=10
    )
    """Public keys, as PEM or JWK. One of them must have signed its card."""
    unsigned: bool = False
    """Accept a card with no signature, in place of `keys`. It is still reviewed and pinned."""
    endpoint: Url | None = Field(default=None, repr=False)
    """Where calls go. Default: where its card says, which must be on the origin of `url`."""
    headers: dict[Name, HeaderValue] = Field(default_factory=dict, repr=False)
    """Sent with every request. The caller's own headers never are."""
    auth: Credential | None = None
    """How the gateway gets a token for it. Default: `signed`, unless `headers` has an Authorization."""
    callback_secret: SigningKey | None = Field(default=None, repr=False)
    """A `whsec_` key. Its push callbacks must then be signed as Standard Webhooks describes."""
    effect: Literal["read", "write", "irreversible"] = "write"
    """The most that a message to it can bring about."""
    approval: Literal["auto", "confirm", "human", "never"] = "auto"
    """As in a tool's contract."""
    allow: list[str] = Field(default_factory=list)
    """Links and addresses in a message that need no other vouching. Written like a contract's `allow`."""
    clearance: DataClass = DataClass.INTERNAL
    """The most closely held data that a run may have read, for a message to it to be no leak."""
    retention_days: Days | None = None
    """How long its owner declares that it keeps what it is sent. Default: for ever."""
    data_class: DataClass | None = None
    """How closely its answers are held. Default: as closely as what it may be sent."""
    limits: ToolLimits = Field(default_factory=ToolLimits)
    """Limits on messages to it."""
    timeout: Seconds = 300
    """How long it may stay silent during a request, in seconds."""
    recheck_after: float = Field(default=1, ge=0, le=3600)
    """Seconds for which one reading of its card is good. With 0, each call reads it."""
    manifest: Manifest | None = None
    """Its identity, risk and review dates."""

    @model_validator(mode="after")
    def _can_be_trusted(self) -> Self:
        if bool(self.keys) == self.unsigned:
            raise mistake("a remote agent needs either 'keys' or 'unsigned: true'")
        if self.auth and self.auth.type == "oauth":
            raise mistake("users cannot connect their accounts to a remote agent", "auth", "type")
        return self


class A2a(Section):
    """How a tenant's agents delegate, and which are offered to others."""

    offer: dict[Name, Annotated[str, Field(min_length=1, max_length=2000)]] = Field(default_factory=dict)
    """Hosted agents to serve at `/a2a/NAME`, each with the description for its card."""
    max_retention_days: dict[DataClass, Days] = Field(
        default_factory=lambda: {DataClass.CONFIDENTIAL: 30, DataClass.RESTRICTED: 0}
    )
    """How long a remote agent may keep data of a class, and of those above it."""

    def clearance_of(self, agent: RemoteAgent) -> DataClass:
        """Its own, lowered until its retention is short enough."""
        cleared = DataClass.PUBLIC
        for level in list(DataClass)[1 : agent.clearance.rank + 1]:
            most = self.max_retention_days.get(level)
            if most is not None and (agent.retention_days is None or agent.retention_days > most):
                break
            cleared = level
        return cleared
