"""The values in a call that pick who or what it affects."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from msgspec import Struct

from tallygate.config.contracts import Contract
from tallygate.config.flow import Flow as Rules
from tallygate.core.jsonio import Json
from tallygate.core.paths import as_text, values_at
from tallygate.flow import allowing, echoes, linking, naming, recipients
from tallygate.flow.evidence import Batch, Grade, Hasher, kinds_of
from tallygate.flow.values import Shape, Value, canonical, leaves, members, several, words_of

#: A call with more has one further target, which nothing vouches for.
MAX_TARGETS = 1000

LISTED = "the allow-list, by name"
ALLOWED = "the allow-list"
TYPED = "the type that the contract gives it"

#: A key made of these words names a field. Any other may be a user's name, as in `{eve: read}`.
_FIELD_WORDS = frozenset(
    words_of(
        "id name display email address phone number user group team channel role type kind value key path "
        "file url uri owner repo branch account iban to cc bcc recipient"
    )
)


class Target(Struct, frozen=True):
    argument: str
    #: As the call spells it.
    spelling: str
    value: Value
    kinds: int
    #: False for a link or an address that was found in an argument which the contract does not list.
    declared: bool
    #: It is only fetched or linked to.
    read_only: bool
    #: Why it needs no evidence, if so.
    accepted: str | None
    key: int
    named_keys: Sequence[int]
    host_key: int | None


class Targets(Struct, frozen=True):
    rules: Rules
    contract: Contract
    tool: str
    items: Sequence[Target]
    #: There are more than `items` holds.
    overflowed: bool
    outbound: bool
    #: What a write supplies, or None if that is too much to remember.
    written: Batch | None
    #: For each amount that it moves, the keys under which the user would have named it.
    amounts: Sequence[Sequence[int]] = ()

    @property
    def canonical(self) -> list[tuple[str, str]]:
        """Each declared target's argument and value, the same however the call spells or orders them."""
        return sorted({(target.argument, target.value.text) for target in self.items if target.declared})


def find(
    hasher: Hasher, rules: Rules, contract: Contract, tool: str, arguments: Json, *, in_run: bool
) -> Targets:
    reads = contract.effect == "read"
    allow = [*contract.allow, *rules.allow]

    def target(path: str, raw: Any, value: Value, kind: str | None, read_only: bool) -> Target:
        accepted = None
        if kind and path in contract.extract and allowing.fits(contract.extract[path], raw):
            accepted = TYPED
        elif allowing.covers(allow, value):
            accepted = LISTED if allowing.lists(allow, value) else ALLOWED
        host = hasher.host(value) if value.shape is Shape.URL else None
        keys = (hasher.key(*value), named_keys(hasher, value, path, tool), host)
        kinds = kinds_of(value, kind or "auto")
        return Target(path, as_text(raw), value, kinds, bool(kind), read_only, accepted, *keys)

    listed = list(islice(_declared(contract, arguments), MAX_TARGETS + 1))
    overflowed = len(listed) > MAX_TARGETS
    found = {(path, value): target(path, raw, value, kind, reads) for path, kind, raw, value in listed}
    declared = {value for _, value in found}
    for path, value, is_link in _undeclared(contract, arguments, declared):
        if value not in declared and (path, value) not in found:
            if len(found) >= MAX_TARGETS:
                overflowed = True
                break
            found[path, value] = target(path, value.text, value, None, reads or is_link)
    outbound = contract.outbound
    if outbound is None:
        outbound = not reads or any(value.shape is Shape.URL for _, value in found)
    written = _written(hasher, tool, arguments) if in_run and not reads else None
    moved = islice(values_at(arguments, contract.amount.argument), MAX_TARGETS) if contract.amount else ()
    amounts = [named_keys(hasher, canonical(amount), "amount", tool) for amount in moved]
    return Targets(rules, contract, tool, list(found.values()), overflowed, outbound, written, amounts)


def named_keys(hasher: Hasher, value: Value, argument: str, tool: str) -> list[int]:
    spellings = [value]
    if value.is_short_number:
        spellings = naming.numbered(value, argument)
        if len(spellings) == 1:
            spellings = naming.numbered(value, tool.rpartition("/")[2])
    return [hasher.key(*spelling) for spelling in spellings]


def _declared(contract: Contract, arguments: Json) -> Iterator[tuple[str, str, Any, Value]]:
    for path, kind in {**dict.fromkeys(contract.extract, "auto"), **contract.targets}.items():
        for found in () if kind == "text" else values_at(arguments, path):
            for leaf in _choices(_without_display_name(found)):
                values = several(leaf, kind)
                yield from ((path, kind, leaf if len(values) == 1 else v.text, v) for v in values)


def _choices(found: Any) -> Iterator[Any]:
    """A target's leaves, and its keys but for the names of fields."""
    if not isinstance(found, dict):
        yield from leaves(found)
        return
    values = list(islice(leaves(found), MAX_TARGETS))
    addressed = bool(values) and all(canonical(leaf).is_destination for leaf in values)
    for _, member, is_key in members(found):
        if member != "" and not (is_key and _names_field(member, addressed)):
            yield member


def _names_field(key: str, addressed: bool) -> bool:
    words = words_of(key)
    return (
        key.isascii() and key.isidentifier() and bool(words) and (addressed or _FIELD_WORDS.issuperset(words))
    )


def _without_display_name(found: Any) -> Any:
    if isinstance(found, dict) and any(
        isinstance(address := found.get(name), str) and canonical(address).shape is Shape.ADDRESS
        for name in ("email", "address")
    ):
        return {name: value for name, value in found.items() if name != "name"}
    return found


def _undeclared(
    contract: Contract, arguments: Json, declared: set[Value]
) -> Iterator[tuple[str, Value, bool]]:
    """Links in text; a URL that a read is given; and a recipient in an argument such as an unlisted `bcc`."""
    prose = [path for path, kind in contract.targets.items() if kind == "text"]
    for path in prose:
        for _, text in _strings(list(values_at(arguments, path)), path):
            yield from ((path, link, True) for link in linking.in_text(text))
    if contract.outbound is False:
        return
    unasked = contract.approval == "never"
    if contract.effect != "read" and unasked and all(value.shape is Shape.PATH for value in declared):
        return
    for name, argument in arguments.items():
        for field, text in () if name in prose else _strings({name: argument}, ""):
            if contract.effect == "read":
                yield from ((name, link, True) for link in linking.fetched(field, text))
            elif not declared.issuperset(several(text)):
                if not unasked or recipients.is_field(field):
                    yield from ((name, value, False) for value in recipients.in_argument(field, text))
                yield from ((name, link, True) for link in linking.in_text(text))


def _strings(value: Any, name: str) -> Iterator[tuple[str, str]]:
    """Keys too, each with the name of the field that holds it."""
    for field, member, is_key in members(value, name):
        if isinstance(member, str) and not (is_key and member.isidentifier()):
            yield field, member


def _written(hasher: Hasher, tool: str, arguments: Json) -> Batch | None:
    """Short numbers are left out: an amount of 7 must not discredit the object whose id is 7."""
    traces = echoes.traces(arguments)
    if traces is None:
        return None
    marks = (mark for mark in traces if not Value(Shape.WORD, mark).is_short_number)
    return hasher.batch(Grade.WRITTEN, tool, (("trace", mark) for mark in marks))
