"""Checks a call's arguments against the pinned schema and the contract. Nothing here does I/O."""

import re
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from msgspec import Raw
from msgspec.structs import replace

from tallygate.actions.action import Action
from tallygate.actions.effort import is_explainable
from tallygate.config.contracts import Contract
from tallygate.core import jsonio, paths
from tallygate.core.errors import Forbidden, Refusal, TooLarge, quoted
from tallygate.core.jsonio import Json
from tallygate.registry import Pinned

_FRACTION = re.compile(rb"[0-9][.eE][-+0-9]")
_MAX_VALIDATORS = 20_000
_validators: dict[str, Any] = {}


def exact(encoded: Raw) -> Json:
    """Fractions are Decimals."""
    arguments: Json = jsonio.parse(bytes(encoded), "the arguments", exact=True)
    return arguments


def with_members(action: Action, members: Json) -> Action:
    """All other arguments keep their bytes."""
    if not members:
        return action
    encoded = Raw(jsonio.encode({**jsonio.members(action.encoded), **members}))
    return replace(action, arguments={**action.arguments, **members}, encoded=encoded)


def bound(action: Action, contract: Contract) -> Action:
    """Whatever the model put in a bound argument is replaced."""
    members = {argument: getattr(action.caller, source) for argument, source in contract.bind.items()}
    for argument, value in members.items():
        if value is None:
            source = contract.bind[argument]
            raise Forbidden(f"this tool needs the caller's {source}, and there is none", code=f"no_{source}")
    return with_members(action, members)


def validated(action: Action, tool: Pinned, contract: Contract) -> Json:
    """Returns the arguments with every number exact."""
    limit = contract.limits.max_argument_bytes
    if limit is not None and len(action.encoded) > limit:
        raise TooLarge(
            f"the arguments are over this tool's limit of {limit:,} bytes", code="arguments_too_large"
        )
    arguments = exact(action.encoded)
    schema = tool.definition.get("inputSchema", True)
    _refuse_lookalikes(arguments, schema)
    for path in _checked_paths(contract):
        _refuse_lookalikes_on(arguments, path)
    validator = _validator(tool.digest, schema)
    if validator.is_valid(arguments):
        return arguments
    later = _filled_later(contract)
    if is_explainable(schema, arguments):
        for error in validator.iter_errors(arguments):
            missing = getattr(error.kind, "property", None)
            if error.instance_path or missing is None or missing not in later:
                where = ".".join(map(str, error.instance_path))
                message = (
                    f"{f'the argument {quoted(where)}' if where else 'the arguments'}: {error.message[:300]}"
                )
                raise Refusal(message, code="invalid_arguments")
    elif not _validator(f"{tool.digest} {later}", _not_requiring(schema, later)).is_valid(arguments):
        raise Refusal("the arguments do not fit the tool's input schema", code="invalid_arguments")
    return arguments


def meaning(action: Action, arguments: Json, contract: Contract) -> bytes:
    """The same for two calls that differ only in how a number is spelled, or in what the gateway fills in."""
    replaced = _filled_later(contract)
    kept = {name: value for name, value in arguments.items() if name not in replaced}
    return jsonio.canonical(_by_value(kept) if _FRACTION.search(action.encoded) else kept)


def meaning_as_proposed(action: Action, contract: Contract) -> bytes:
    """The `meaning` that a call will have once it is made."""
    action = bound(action, contract)
    return meaning(action, exact(action.encoded), contract)


def money(contract: Contract, arguments: Json) -> tuple[Decimal | None, str | None]:
    """The amount and its currency. Several amounts add up, and one that is missing or negative denies."""
    if contract.amount is None:
        return None, None
    argument, currency, ceiling = contract.amount.argument, contract.amount.currency, contract.amount.max
    amounts = [number(value) for value in paths.values_at(arguments, argument)]
    if not amounts or any(amount is None or amount < 0 for amount in amounts):
        raise Refusal(f"the argument {argument!r} must be an amount of zero or more", code="invalid_amount")
    total = sum(filter(None, amounts), Decimal(0))
    if ceiling is not None and total > ceiling:
        raise Forbidden(f"the amount is over this tool's limit of {ceiling:f}", code="amount_over_limit")
    if currency and currency.startswith("$args."):
        currency = paths.one_at(arguments, currency.removeprefix("$args."))
        if not isinstance(currency, str):
            raise Refusal("the amount needs its currency", code="invalid_amount")
    return total, currency


def number(value: Any) -> Decimal | None:
    if type(value) in (int, Decimal, str):
        with suppress(InvalidOperation):
            if (found := Decimal(value)).is_finite() and abs(found.adjusted()) < 30:
                return found
    return None


def _filled_later(contract: Contract) -> tuple[str | None, ...]:
    if contract.effect == "read":
        return ()
    return contract.idempotency.argument, contract.resource.precondition if contract.resource else None


def _not_requiring(schema: Json, names: tuple[str | None, ...]) -> Json:
    required = [name for name in schema.get("required", ()) if name not in names]
    return {key: value for key, value in schema.items() if key != "required"} | (
        {"required": required} if required else {}
    )


def _by_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _by_value(member) for name, member in value.items()}
    if isinstance(value, list):
        return [_by_value(item) for item in value]
    if isinstance(value, Decimal) and number(value) is not None:
        return int(value) if value == int(value) else Decimal(f"{value:f}".rstrip("0"))
    return value


def _validator(digest: str, schema: Any) -> Any:
    if digest not in _validators:
        if len(_validators) >= _MAX_VALIDATORS:
            _validators.clear()
        # It loads in 2 ms, and is 4 MB that a gateway for models alone has no use for.
        import jsonschema_rs

        try:
            _validators[digest] = jsonschema_rs.validator_for(schema, offline=True, mask="the value")
        except (ValueError, jsonschema_rs.ReferencingError):
            raise Forbidden(
                "the tool's input schema cannot be used to check a call", code="schema_unusable"
            ) from None
    return _validators[digest]


def _checked_paths(contract: Contract) -> list[str]:
    named = [*contract.targets, *contract.bind, *contract.once]
    if contract.amount:
        named.append(contract.amount.argument)
    return [*named, contract.resource.id] if contract.resource else named


def _refuse_lookalikes(arguments: Json, schema: Any) -> None:
    if isinstance(schema, dict) and isinstance(properties := schema.get("properties"), dict):
        jsonio.refuse_lookalike_keys(arguments, properties.keys())


def _refuse_lookalikes_on(arguments: Json, path: str) -> None:
    names = path.split(".")
    for depth, name in enumerate(names):
        for holder in paths.values_at(arguments, ".".join(names[:depth])):
            if isinstance(holder, dict):
                jsonio.refuse_lookalike_keys(holder, {name})
