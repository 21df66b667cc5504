"""Cuts a result down for an agent whose audience is not cleared for all of it."""

from typing import Any

from tallygate.config.contracts import Contract
from tallygate.config.flow import Audience
from tallygate.core import jsonio, results
from tallygate.core.jsonio import Json

MASK = "[withheld]"
WITHHELD = "The result is withheld: this agent is not cleared for it."


def applies(audience: Audience, contract: Contract) -> bool:
    return contract.data_class.rank > audience.cleared_for.rank


def project(contract: Contract, result: Json) -> Json:
    """Other members are left out with their names, which can be data too."""
    data = results.data(result) if contract.public_fields and not result.get("isError") else None
    kept = {name: result[name] for name in ("resultType",) if name in result}
    if not isinstance(data, dict | list):
        return {**kept, "content": [{"type": "text", "text": WITHHELD}], "isError": True}
    shown = _only(data, contract.public_fields)
    structured = {"structuredContent": shown} if "structuredContent" in result else {}
    return {**kept, "content": [{"type": "text", "text": jsonio.encode(shown).decode()}], **structured}


def _only(value: Any, paths: list[str]) -> Any:
    if "" in paths:
        return value
    if isinstance(value, list):
        return [_only(item, paths) for item in value]
    if not isinstance(value, dict):
        return MASK
    steps = [path.partition(".") for path in paths]
    below = {name: [rest for first, _, rest in steps if first in (name, "*")] for name in value}
    return {name: _only(value[name], rests) for name, rests in below.items() if rests}
