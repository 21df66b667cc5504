"""Checks that a switch names something. A mistyped one would look like a stop, and stop nothing."""

from collections.abc import Collection, Iterator
from contextlib import nullcontext
from typing import Any

from sqlalchemy import Column, select

from tallygate import registry
from tallygate.app.apply import file_in_use
from tallygate.app.installation import Installation
from tallygate.config.document import Document
from tallygate.config.fields import LOCAL
from tallygate.core import jsonio, wildcards
from tallygate.core.callers import SYSTEM
from tallygate.core.errors import NotFound, Refusal, did_you_mean, quoted
from tallygate.delegation.remotes import SERVER
from tallygate.delegation.tables import remotes
from tallygate.identity import keys, tenants
from tallygate.registry import items, route_versions
from tallygate.registry.tables import artifacts, servers
from tallygate.runs.tables import runs
from tallygate.skills import definitions as skills
from tallygate.store import Transaction, sight
from tallygate.switches import QUEUES, Kind

MIN_DIGEST_CHARACTERS = 8
MAX_RUNS_SEARCHED = 2000

_VERSIONED = {
    Kind.SERVER: registry.Kind.MCP_SERVER,
    Kind.SKILL: registry.Kind.SKILL,
    Kind.REMOTE: registry.Kind.REMOTE_AGENT,
    Kind.AGENT: registry.Kind.AGENT,
    Kind.PROMPT: registry.Kind.AGENT,
}
#: Nothing pins their tools, and each may be stopped before it is first used.
_BUILT_IN = (LOCAL, SERVER, skills.SERVER, "knowledge", "memory", "sandbox", "browser")


def resolve(installation: Installation, tx: Transaction, kind: Kind, target: str) -> str:
    """The target as the checks spell it. It goes by what has been applied, and not by the config file."""
    with sight.across_tenants(tx.connection) if tx.tenant == SYSTEM else nullcontext():
        return _resolve(installation, tx, kind, target)


def _resolve(installation: Installation, tx: Transaction, kind: Kind, target: str) -> str:
    if not (target and kind.has_target):
        return target
    if kind is Kind.KEY:
        return keys.get(tx.connection, tx.tenant, target).id
    if not target.isprintable():
        raise _missing(kind, target)
    if kind in _VERSIONED and "@" in target and (version := _version(tx, kind, target)):
        return version
    if kind is Kind.RUN:
        found, names = bool(_values(tx, runs.c.id, id=target)), list[str]()
    elif kind in (Kind.ROUTE, Kind.MODEL, Kind.PROVIDER):
        found, names = _among_models(installation, tx, kind, target)
    else:
        names = list(_names(tx, kind, target))
        found = target in names
    if not found:
        raise _missing(kind, target, names)
    return target


def resolve_for_command(installation: Installation, tx: Transaction, kind: Kind, target: str) -> str:
    """The operator can also stop what is only in the config file so far."""
    try:
        return resolve(installation, tx, kind, target)
    except NotFound:
        if _is_in_the_file(installation, tx.tenant, kind, target):
            return target
        raise


def _is_in_the_file(installation: Installation, tenant: str, kind: Kind, target: str) -> bool:
    """Whether the config file declares something that `serve` has yet to apply."""
    sections = {
        Kind.ROUTE: [["models"]],
        Kind.PROVIDER: [["providers"]],
        Kind.SERVER: [["shared_servers"], ["tenants", tenant, "servers"]],
        Kind.AGENT: [["tenants", tenant, "agents"]],
        Kind.REMOTE: [["tenants", tenant, "remote_agents"]],
    }
    path = file_in_use(installation)
    try:
        return path is not None and any(
            Document(path, None).has((*section, target)) for section in sections.get(kind, [])
        )
    except Refusal:
        return False


def _version(tx: Transaction, kind: Kind, target: str) -> str | None:
    """None if the registry has no artifact of that name."""
    name, _, wanted = target.partition("@")
    query = select(artifacts.c.version, artifacts.c.digest).filter_by(kind=_VERSIONED[kind].value, name=name)
    # A run knows its agent's version by number.
    numbered = kind in (Kind.AGENT, Kind.PROMPT)
    rows = tx.connection.execute(query.filter_by(**_scope(tx)).order_by(artifacts.c.version)).all()
    if not rows:
        return None
    by_number = any(str(number) == wanted for number, _ in rows)
    if tx.tenant == SYSTEM and (numbered or by_number):
        raise Refusal("each tenant numbers its own versions", hint="name the tenant")
    if by_number:
        return target
    start = wanted.removeprefix("sha256:")
    matching = {digest: number for number, digest in rows if digest.startswith(start)}
    if len(start) < MIN_DIGEST_CHARACTERS or len(matching) != 1:
        hint = f"give its number, or {MIN_DIGEST_CHARACTERS} or more characters of its digest"
        raise NotFound(f"{quoted(name)} has no version {quoted(wanted)}", hint=hint)
    [(digest, number)] = matching.items()
    return f"{name}@{number if numbered else digest}"


def _among_models(
    installation: Installation, tx: Transaction, kind: Kind, target: str
) -> tuple[bool, list[str]]:
    deployment, tenant = installation.deployment(tx.connection), tenants.find(tx.connection, tx.tenant)
    if kind is Kind.ROUTE:
        names = list(deployment.models)
        known = target in names if "*" in target else wildcards.best_match(names, target) is not None
        if tenant:
            known, names = known and tenant.may_use(target), list(filter(tenant.may_use, names))
        return known, names
    # A version in force may lead somewhere that the file no longer names.
    routes = [*deployment.models.items(), *route_versions.in_force(tx.connection)]
    usable = ((name, route) for name, route in routes if not tenant or "*" in name or tenant.may_use(name))
    spread = [(name, one) for name, route in usable for _, one in route.spread()]
    if kind is Kind.PROVIDER:
        names = [*(one.provider for _, one in spread), *(() if tenant else deployment.providers)]
        return target in names, names
    names = [one.model or name for name, one in spread]
    return "*" not in target and wildcards.best_match(names, target) is not None, names


def _names(tx: Transaction, kind: Kind, target: str) -> Iterator[str]:
    server, _, item = target.partition("/")
    if kind is Kind.QUEUE:
        yield from QUEUES
    elif kind is Kind.TOOL and server in _BUILT_IN and item:
        yield target
    elif kind in (Kind.TOOL, Kind.PROMPT):
        wanted = items.TOOL if kind is Kind.TOOL else items.PROMPT
        for content in _values(tx, artifacts.c.content, kind=registry.Kind.MCP_SERVER.value, name=server):
            pinned = map(items.kind_and_name, jsonio.parse(content.encode()).get("items", ()))
            yield from (f"{server}/{name}" for sort, name in pinned if sort == wanted)
    elif kind is Kind.SERVER:
        yield from (*_BUILT_IN, *_values(tx, servers.c.name))
        yield from (f"{SERVER}/{name}" for name in _values(tx, remotes.c.name))
    elif kind is Kind.REMOTE:
        yield from _values(tx, remotes.c.name)
    else:
        yield from _values(tx, artifacts.c.name, kind=_VERSIONED[kind].value)
    if kind is Kind.AGENT:
        for agent in _outside_agents(tx):
            yield from (agent, agent.partition("@")[0])


def _outside_agents(tx: Transaction) -> Iterator[str]:
    """They are known only from the keys that name them, and from their runs."""
    newest = select(runs.c.terms).filter_by(**_scope(tx)).order_by(runs.c.id.desc()).limit(MAX_RUNS_SEARCHED)
    for terms in tx.connection.scalars(newest).all():
        if agent := jsonio.parse(terms.encode()).get("agent"):
            yield agent
    owners = [tenant.name for tenant in tenants.every(tx.connection)] if tx.tenant == SYSTEM else [tx.tenant]
    for owner in owners:
        for key in keys.page(tx.connection, owner):
            yield from (agent for agent in key.grant.agents if "*" not in agent)


def _values(tx: Transaction, column: Column[Any], **equal: str) -> list[Any]:
    return list(tx.connection.scalars(select(column).filter_by(**_scope(tx), **equal).distinct()))


def _scope(tx: Transaction) -> dict[str, str]:
    return {} if tx.tenant == SYSTEM else {"tenant": tx.tenant}


def _missing(kind: Kind, target: str, names: Collection[str] = ()) -> NotFound:
    form = {Kind.TOOL: "write SERVER/TOOL", Kind.PROMPT: "write AGENT@VERSION or SERVER/PROMPT"}.get(kind)
    return NotFound(f"there is no {kind} {quoted(target)}", hint=did_you_mean(target, names) or form)
