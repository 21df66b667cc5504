"""Guesses a contract from a tool's names and schema. It never guesses `returns`, `allow` or `never`."""

import re

from tallygate.config.contracts import Contract, Kind
from tallygate.core.jsonio import Json
from tallygate.registry.arguments import MAX_ARGUMENTS, Shape


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_READS = _set("get list read search find lookup fetch show describe view browse count inspect retrieve")
_WRITES = _set("create add append insert write edit modify replace rename move save upsert set mark reset")
_FINAL = _set("delete remove destroy purge erase wipe revoke terminate cancel send pay execute exec publish")
#: After a reading verb these are nouns: `get_refund` reads, and `refund_order` does not.
_WRITES_OR_NOUNS = _set("update upload download commit comment copy close open start stop assign schedule")
_FINAL_OR_NOUNS = _set(
    "refund transfer charge payment purchase buy book reserve post reply forward invite share grant merge"
    " deploy push drop run kill approve submit email notify withdraw"
)
_JOINS = _set("and or then")
_RUNS_CODE = _set("command cmd script sql shell statement")
_SAVES_TO = _set("output out save destination dest")
_AMOUNTS = _set("amount total price")
_KEYS = _set("idempotencykey idempotencytoken dedupekey deduplicationid clienttoken clientrequestid")

#: By the last word of an argument's name, in the singular.
_KINDS: dict[Kind, frozenset[str]] = {
    "url": _set("url uri link href endpoint webhook callback host hostname domain website site"),
    "address": _set("email cc bcc attendee participant"),
    "account": _set("iban account wallet"),
    "path": _set("path file filename filepath folder directory dir attachment"),
    "id": _set("id key number"),
    "name": _set("channel user username owner repo repository branch team group project bucket table name"),
    "text": _set("body text message content subject title comment description note html markdown"),
    "auto": _set("to recipient destination dest target source payee phone address assignee member"),
}
_BY_FORMAT: dict[str, Kind] = {"uri": "url", "url": "url", "hostname": "url", "email": "address"}


def guess(tool: Json) -> Contract:
    arguments = Shape.of(tool).leaves()
    amount = next((path for path in arguments if _AMOUNTS.intersection(_words(path)[-2:])), None)
    key = next((path for path in arguments if "".join(_words(path)) in _KEYS), None)
    kinds = {
        path: kind for path, shape in arguments.items() if path != key and (kind := kind_of(path, shape))
    }
    effect = _effect(tool, arguments)
    if effect == "read":
        # A fetch changes nothing, but its URL can carry data out.
        return Contract(effect="read", targets={path: kind for path, kind in kinds.items() if kind == "url"})
    currency = next((f"$args.{path}" for path in arguments if _words(path)[-1:] == ["currency"]), None)
    # Vouching for the other arguments says nothing about a program, or about members that nobody listed.
    opaque = _runs_code(arguments) or any("object" in shape.says("type") for shape in arguments.values())
    return Contract.model_validate(
        {
            "effect": "irreversible" if amount else effect,
            "approval": "confirm" if opaque or _is_cut_short(arguments) else "auto",
            "targets": kinds,
            "amount": {"argument": amount, "currency": currency} if amount else None,
            "idempotency": key,
        }
    )


def _effect(tool: Json, arguments: dict[str, Shape]) -> str:
    """A hint can make a vague name a read. It cannot make a read of a name that says otherwise."""
    words = _words(tool["name"])
    hints = given if isinstance(given := tool.get("annotations"), dict) else {}
    read_at = next((place for place, word in enumerate(words) if word in _READS), len(words))
    verbs = words if _JOINS.intersection(words) else words[:read_at]
    if _FINAL.intersection(words) or _FINAL_OR_NOUNS.intersection(verbs) or _runs_code(arguments):
        return "irreversible"
    if hints.get("destructiveHint") is True and hints.get("readOnlyHint") is not True:
        return "irreversible"
    if _WRITES.intersection(words) or _WRITES_OR_NOUNS.intersection(verbs) or _is_cut_short(arguments):
        return "write"
    if _saves_or_sends(arguments):
        return "write"
    return "read" if hints.get("readOnlyHint", read_at < len(words)) is True else "write"


def _runs_code(arguments: dict[str, Shape]) -> bool:
    return any(_RUNS_CODE.intersection(_words(path)[-1:]) for path in arguments)


def _saves_or_sends(arguments: dict[str, Shape]) -> bool:
    kinds = {path: kind_of(path, shape) for path, shape in arguments.items()}
    saves = any(kind == "path" and _SAVES_TO.intersection(_words(path)) for path, kind in kinds.items())
    return saves or ("url" in kinds.values() and not {"method", "body"}.isdisjoint(arguments))


def _is_cut_short(arguments: dict[str, Shape]) -> bool:
    return len(arguments) > MAX_ARGUMENTS or any(shape.names() for shape in arguments.values())


def kind_of(path: str, shape: Shape) -> Kind | None:
    if shape.says("type") - {"null"} == {"boolean"} or any("enum" in schema for schema in shape.schemas):
        return None
    if formats := sorted(shape.says("format") & _BY_FORMAT.keys()):
        return _BY_FORMAT[formats[0]]
    return kind_named(path)


def kind_named(path: str) -> Kind | None:
    words = _words(path)
    if not _KINDS["url"].isdisjoint(words[:-1]) and words[-1] not in _KINDS["id"]:
        return "url"
    forms = {form for word in words[-1:] for form in (word, word.removesuffix("s"), word.removesuffix("es"))}
    return next((kind for kind, known in _KINDS.items() if known & forms), None)


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+", name)]
