"""Reads a JSON-RPC message or a batch of them, and checks that a message agrees with its headers."""

import msgspec
from msgspec import Raw, Struct

from tallygate.core import jsonio
from tallygate.core.errors import Refusal, TooLarge, quoted
from tallygate.core.jsonio import Json
from tallygate.doors.exchange import Exchange
from tallygate.upstreams.mcp import RpcError, headers, protocol
from tallygate.upstreams.mcp.protocol import HEADER_MISMATCH, INVALID_PARAMS, SESSION_BASED, STATELESS, Id

LOG_LEVELS = ("debug", "info", "notice", "warning", "error", "critical", "alert", "emergency")
MAX_ID_CHARACTERS = 1024

_MEMBERS = frozenset({"jsonrpc", "id", "method", "params", "result", "error"})
_PARAMS = frozenset({"_meta", "name", "arguments", "uri", "ref", "inputResponses", "requestState"})
_SESSION_BASED = frozenset(version.encode() for version in SESSION_BASED)


class _RawParams(Struct):
    params: dict[str, Raw]


_raw_params = msgspec.json.Decoder(_RawParams).decode
_elements = msgspec.json.Decoder(list[Raw]).decode


class IsBatch(Refusal):
    def __init__(self) -> None:
        super().__init__(f"batches are accepted only in a session of revision {protocol.BATCHING}, unnested")


class Envelope(Struct):
    body: bytes
    #: None for a notification.
    id: Id | None
    #: None for a client's answer to a request of ours.
    method: str | None
    params: Json
    meta: Json
    stateless: bool

    @property
    def is_request(self) -> bool:
        return self.id is not None and self.method is not None

    @property
    def request_id(self) -> Id:
        return "" if self.id is None else self.id

    def raw(self, name: str) -> Raw:
        """A member of `params` as the client spelled it."""
        return _raw_params(self.body).params[name]

    def text(self, name: str) -> str:
        if not isinstance(value := self.params.get(name), str):
            raise RpcError(INVALID_PARAMS, f"params.{name} must be a string")
        return value

    def object(self, name: str) -> Json:
        """An absent one is empty."""
        if not isinstance(value := self.params.get(name), dict | None):
            raise RpcError(INVALID_PARAMS, f"params.{name} must be an object")
        return value or {}

    def refuse_cursor(self) -> None:
        if self.params.get("cursor"):
            raise RpcError(INVALID_PARAMS, "this list has one page, so it takes no cursor")

    def own_meta(self) -> Json:
        """The client's `_meta`, without the keys that the protocol and the gateway speak through."""
        return {k: v for k, v in self.meta.items() if not k.startswith((protocol.META, "tallygate/"))}


def read(body: bytes, version: bytes | None) -> Envelope:
    message = jsonio.parse(body)
    if not isinstance(message, dict):
        raise IsBatch if isinstance(message, list) else Refusal("a JSON-RPC message must be an object")
    jsonio.refuse_lookalike_keys(message, _MEMBERS)
    id, method, params = message.get("id"), message.get("method"), message.get("params")
    if message.get("jsonrpc") != "2.0":
        raise Refusal("a message needs the member 'jsonrpc' with the value '2.0'")
    if "id" in message and not (type(id) is int or (type(id) is str and len(id) <= MAX_ID_CHARACTERS)):
        raise Refusal(f"'id' must be an integer, or a string of up to {MAX_ID_CHARACTERS} characters")
    if not (isinstance(method, str) or (method is None and ("result" in message or "error" in message))):
        raise Refusal("a message needs a 'method', which is a string, or else a 'result' or an 'error'")
    params = {} if params is None else params
    if not isinstance(params, dict) or not isinstance(meta := params.get("_meta") or {}, dict):
        raise Refusal("'params' and its '_meta' must be objects")
    jsonio.refuse_lookalike_keys(params, _PARAMS)
    if method == "initialize" and protocol.VERSION not in meta:
        version = None
    stateless = protocol.VERSION in meta or not (version is None or version in _SESSION_BASED)
    return Envelope(body, id, method, params, meta, stateless)


def read_batch(body: bytes, version: bytes | None) -> list[Envelope]:
    """For a body that `read` took for a batch. One bad message refuses all, before any has had an effect."""
    elements = _elements(body)
    if len(elements) > protocol.MAX_BATCH:
        raise TooLarge(f"a batch may have {protocol.MAX_BATCH} messages")
    batch = [read(bytes(element), version) for element in elements]
    if not batch or any(envelope.stateless or envelope.method == "initialize" for envelope in batch):
        raise Refusal("a batch must not be empty, nor hold 'initialize' or a message of a later revision")
    return batch


def check_stateless(envelope: Envelope, exchange: Exchange) -> None:
    meta, sent = envelope.meta, exchange.headers
    version = meta.get(protocol.VERSION)
    if not (isinstance(version, str) and isinstance(meta.get(protocol.CAPABILITIES), dict)):
        needed = f"{protocol.VERSION!r} and {protocol.CAPABILITIES!r}"
        raise RpcError(INVALID_PARAMS, f"params._meta needs {needed}, or the header an older revision")
    check_header(exchange, "mcp-protocol-version", version)
    check_header(exchange, "mcp-method", envelope.method)
    subject = envelope.params.get(protocol.SUBJECTS.get(envelope.method or "", ""))
    if isinstance(subject, str):
        check_header(exchange, "mcp-name", subject)
    if len(sent) < len(exchange.scope["headers"]):
        names = [name for name, _ in exchange.scope["headers"] if name.startswith(b"mcp-")]
        if len(set(names)) < len(names):
            raise RpcError(HEADER_MISMATCH, "an Mcp- header was sent twice")
    if version != STATELESS:
        data = {"supported": [STATELESS], "requested": version}
        raise RpcError(protocol.UNSUPPORTED_VERSION, f"revision {quoted(version)} is not supported", data)
    check_log_level(meta.get(protocol.LOG_LEVEL))


def check_log_level(level: object) -> None:
    if level is not None and level not in LOG_LEVELS:
        raise RpcError(INVALID_PARAMS, f"the log level must be one of {', '.join(LOG_LEVELS)}")


def check_header(exchange: Exchange, name: str, expected: object) -> None:
    if not headers.agrees(exchange.headers.get(name.encode()), expected):
        raise RpcError(HEADER_MISMATCH, f"the header {name} does not match the request's body")
