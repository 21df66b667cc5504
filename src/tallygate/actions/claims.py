"""Works out which calls are one operation, and which are on one target."""

from collections.abc import Callable, Iterable
from typing import Any

from tallygate.actions import arguments as argument_checks
from tallygate.actions.action import Action
from tallygate.config.contracts import Contract
from tallygate.core import jsonio, paths
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.operations import Claims, records

MAX_KEY_LENGTH = 512
#: A call with more targets is blocked by, and blocks, calls on its first ones.
MAX_TARGET_CLAIMS = 100
_USUAL_KEY_ARGUMENT = "idempotency_key"


def claims_of(
    action: Action,
    contract: Contract,
    arguments: Json,
    fingerprint: str,
    targets: Iterable[str],
    digest: Callable[[bytes], str],
) -> Claims:
    """`digest` is keyed to the tenant, and `targets` are the canonical values of the declared targets."""
    caller, tool = action.caller, f"{action.server}/{action.tool}"

    def name(kind: str, *parts: object) -> str:
        return kind + digest(jsonio.encode((tool, *parts)))

    requester = caller.actor.user or caller.actor.id
    slots = contract.limits.concurrency or 0
    slot = name(records.SLOT) if slots else None
    if contract.effect == "read":
        return Claims(requester, "", [], "", [], slot, slots)
    in_arguments = arguments.get(contract.idempotency.argument or _USUAL_KEY_ARGUMENT)
    given = [key for key in (action.key, in_arguments) if key not in (None, "")]
    if any(type(key) not in (str, int) or len(str(key)) > MAX_KEY_LENGTH for key in given):
        raise Refusal(f"an idempotency key is text of up to {MAX_KEY_LENGTH} characters", code="invalid_key")
    keys = {name(records.KEY, str(key)) for key in given}
    objects: list[object] = list(targets)
    if contract.once:
        objects.append(once := [_only_value(arguments, path) for path in contract.once])
        keys.add(name(records.ONCE, once))
    if contract.resource:
        objects.append(_only_value(arguments, contract.resource.id))
    # With no target to go by, an unknown outcome holds back that tool for the one who called it.
    on = {name(records.TARGET, value) for value in objects[-MAX_TARGET_CLAIMS:]}
    on = on or {name(records.TARGET, "caller", caller.root or caller.run or requester)}
    echo = records.echo(caller.tenant, tool, requester, fingerprint)
    return Claims(requester, fingerprint, sorted(keys), echo, sorted(on), slot, slots)


def _only_value(arguments: Json, path: str) -> str:
    """Spellings that a server may take for one id, such as 7, "7" and " 7.0", give one value."""
    value: Any = paths.one_at(arguments, path)
    if value is None or isinstance(value, dict):
        raise Refusal(f"the argument {path!r} must have exactly one value", code="invalid_arguments")
    text = paths.as_text(value).strip()
    # A ratio takes time that is quadratic in its digits.
    numeric = argument_checks.number(value) if len(text) <= MAX_KEY_LENGTH else None
    return text.casefold() if numeric is None else str(numeric.as_integer_ratio())
