"""What an approval is bound to, and what the person who is asked gets to see."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from tallygate.approvals.reasons import in_words
from tallygate.config.contracts import Contract
from tallygate.core import jsonio, paths
from tallygate.core.decisions import Cited, Decision, Origin, Resource
from tallygate.core.jsonio import Json

#: A title shortens a longer value. Key arguments and arguments are never cut.
MAX_TITLE_VALUE = 120
_TITLE_ARGUMENTS = 3
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
#: Words in the name of an argument that a person must see, whether or not the contract declares it.
_AMOUNTS = frozenset(
    {"amount", "total", "price", "sum", "cost", "fee", "cents", "currency", "quantity", "qty"}
)
_RECIPIENTS = frozenset(
    {"to", "recipient", "recipients", "payee", "beneficiary", "iban", "destination", "cc", "bcc"}
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ADDRESS = re.compile(r"@([^\s@<>,;]+)")


class Binding(Struct, frozen=True, kw_only=True):
    """Any difference here, or in the requester, user, agent or run, makes another request."""

    server: str
    tool: str
    fingerprint: str
    argument_hash: str
    policy_version: str
    resource_id: str | None = None
    resource_version: str | None = None
    amount: Decimal | None = None
    currency: str | None = None


@dataclass(frozen=True)
class Fact:
    name: str
    value: str


@dataclass(frozen=True)
class Source:
    """Where the value of one target came from."""

    argument: str
    value: str
    vouched: bool
    source: str


@dataclass(frozen=True)
class Risk:
    code: str
    text: str


class Package(Struct, frozen=True, kw_only=True):
    title: str
    #: The tool's own, as it was reviewed.
    description: str | None = None
    arguments: Json
    #: The amount, the targets and their domains.
    key_arguments: tuple[Fact, ...] = ()
    #: What the contract's look-up said of the resource.
    resource: tuple[Fact, ...] = ()
    #: The document that it cites, as the gateway checked it.
    evidence: tuple[Fact, ...] = ()
    origins: tuple[Source, ...] = ()
    risks: tuple[Risk, ...] = ()
    #: None where no contract says.
    reversible: bool | None = None
    #: The id of the latest screenshot, for a browser's step.
    screenshot: str | None = None


class Dossier(Struct, frozen=True):
    """A request's payload."""

    binding: Binding
    package: Package
    user: str | None


def describe(
    contract: Contract | None,
    definition: Json,
    arguments: Json,
    resource: Resource | None,
    origins: Sequence[Origin],
    decision: Decision,
    cited: Cited | None = None,
) -> Package:
    """`definition` needs only the tool's `name`."""
    key_arguments = tuple(dict.fromkeys(_key_arguments(contract or Contract(), arguments, origins)))
    description = definition.get("description")
    return Package(
        title=_title(contract, str(definition["name"]), arguments, key_arguments),
        description=description if isinstance(description, str) else None,
        arguments=arguments,
        key_arguments=key_arguments + tuple(dict.fromkeys(_domains(key_arguments))),
        resource=tuple(_facts(resource)) if resource else (),
        evidence=tuple(Fact(name, as_text(value)) for name, value in asdict(cited).items()) if cited else (),
        origins=tuple(Source(o.argument, o.value, o.vouched, o.source) for o in origins),
        risks=tuple(Risk(code, in_words(code, has_targets=bool(origins))) for code in decision.reasons),
        reversible=contract.effect != "irreversible" if contract else None,
    )


def undoing(reversible: bool | None) -> str:
    if reversible is None:
        return "Nobody has declared whether this can be undone."
    return "This can be undone." if reversible else "This cannot be undone."


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else jsonio.encode(value).decode()


def in_full(value: Any) -> list[str]:
    """The lines of a text, or of any other value as indented JSON."""
    return (value if isinstance(value, str) else msgspec.json.format(as_text(value))).split("\n")


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _key_arguments(contract: Contract, arguments: Json, origins: Sequence[Origin]) -> Iterable[Fact]:
    if money := contract.amount:
        currency = money.currency or ""
        if currency.startswith("$args."):
            currency = as_text(paths.one_at(arguments, currency.removeprefix("$args.")) or "")
        for amount in paths.values_at(arguments, money.argument):
            yield Fact(money.argument, f"{as_text(amount)} {currency}".rstrip())
    else:
        yield from _named_like(_AMOUNTS, arguments)
    named = [path for path, kind in contract.targets.items() if kind != "text"] + contract.once
    for path in [*named, contract.resource.id] if contract.resource else named:
        yield from (Fact(path, as_text(value)) for value in paths.values_at(arguments, path))
    yield from (Fact(origin.argument, origin.value) for origin in origins)
    declared = {path.partition(".")[0] for path in contract.targets}
    yield from _named_like(_RECIPIENTS, {k: v for k, v in arguments.items() if k not in declared})


def _named_like(words: frozenset[str], arguments: Json) -> Iterable[Fact]:
    for name, value in arguments.items():
        if value not in (None, "", []) and not words.isdisjoint(map(str.lower, _WORD.findall(name))):
            yield from (Fact(name, as_text(one)) for one in (value if isinstance(value, list) else [value]))


def _domains(targets: Iterable[Fact]) -> Iterable[Fact]:
    """Stated apart, since `https://bank.example@evil.example` reads like the bank's."""
    for target in targets:
        try:
            # Browsers take a backslash for a slash.
            host = urlsplit(target.value.replace("\\", "/")).hostname
        except ValueError:
            continue
        for domain in [host] if host else _ADDRESS.findall(target.value):
            yield Fact(f"domain of {target.name}", domain)


def _title(contract: Contract | None, tool: str, arguments: Json, key_arguments: Sequence[Fact]) -> str:
    def fill(placeholder: re.Match[str]) -> str:
        values = ", ".join(map(as_text, paths.values_at(arguments, placeholder[1])))
        return shortened(values, MAX_TITLE_VALUE) or "(none)"

    if contract and contract.title:
        return _PLACEHOLDER.sub(fill, contract.title)
    rest = [Fact(name, as_text(value)) for name, value in arguments.items()]
    declared = contract and (contract.amount or contract.targets or contract.once or contract.resource)
    facts = key_arguments if key_arguments and declared else list(dict.fromkeys([*key_arguments, *rest]))
    shown = [shortened(f"{fact.name} {fact.value}", MAX_TITLE_VALUE) for fact in facts[:_TITLE_ARGUMENTS]]
    if len(facts) > _TITLE_ARGUMENTS:
        shown.append(f"and {len(facts) - _TITLE_ARGUMENTS} more")
    return f"Run {tool} with {', '.join(shown)}" if shown else f"Run {tool}"


def _facts(resource: Resource) -> Iterable[Fact]:
    known = [(name, getattr(resource, name)) for name in ("id", "tenant", "owner", "state", "version")]
    return (Fact(name, as_text(v)) for name, v in (*known, *resource.facts.items()) if v is not None)
