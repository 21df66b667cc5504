"""What settings open to attack. It is committed and shown, so it holds no secret, argument or whole URL."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import urlsplit

from pydantic import BaseModel

from tallygate.config import Config, Deployment
from tallygate.config.a2a import RemoteAgent
from tallygate.config.agents import Agent, with_audiences
from tallygate.config.contracts import Contract
from tallygate.config.manifests import Permissions
from tallygate.config.servers import Server
from tallygate.config.tenants import TenantSettings
from tallygate.core.jsonio import Json

_WORDING_AND_PACE = {"title", "limits"}


class Kind(StrEnum):
    PROVIDER = "provider"
    REGION = "region"
    WRITE_TOOL = "write_tool"
    PERMISSION = "permission"
    SERVER = "server"
    REMOTE_AGENT = "remote_agent"
    SKILL = "skill"
    DATA_SOURCE = "data_source"
    CODE_EXECUTION = "code_execution"
    BROWSER = "browser"
    PROMPT_TRUST = "prompt_trust"
    RETENTION = "retention"


class Item(NamedTuple):
    kind: Kind
    name: str
    #: A change to one of these asks for review too.
    facts: Json


def of_config(config: Config) -> Iterator[Item]:
    yield from of_deployment(config)
    for name, tenant in config.tenants.items():
        flow = with_audiences(tenant.flow, tenant.agents)
        yield from of_tenant(name, tenant.model_copy(update={"flow": flow}))
        shared = {one: spec.of(name) for one, spec in config.shared_servers.items() if name in spec.tenants}
        for server, spec in (tenant.servers | shared).items():
            yield from of_server(f"{name}/{server}", spec)
        for remote, declared in tenant.remote_agents.items():
            yield from of_remote(f"{name}/{remote}", declared)
        for hosted, agent in tenant.agents.items():
            yield _of_agent(f"{name}/agents/{hosted}", agent)


def of_deployment(deployment: Deployment) -> Iterator[Item]:
    for name, provider in deployment.providers.items():
        yield Item(Kind.PROVIDER, name, {"api": provider.api, "host": _host(provider.base_url)})
        if provider.region:
            yield Item(Kind.REGION, f"providers/{name}", {"region": provider.region})
    for name, profile in deployment.sandbox.profiles.items():
        reach = _some(profile, "filesystem", "network", "allow_networks", "container", "tenants")
        yield Item(Kind.PERMISSION, f"sandbox/profiles/{name}", reach | {"env": sorted(profile.env)})


def of_tenant(name: str, tenant: TenantSettings) -> Iterator[Item]:
    """What a removal would widen is always there, so that it shows as a change."""
    yield Item(Kind.REGION, name, _some(tenant, "regions"))
    yield Item(Kind.PERMISSION, name, _some(tenant, "allow_networks", "builtin_tools", "degraded_reads"))
    yield Item(Kind.PROMPT_TRUST, name, tenant.flow.model_dump(mode="json"))
    kept = _some(tenant, "keep_days") | _some(tenant.a2a, "max_retention_days")
    yield Item(Kind.RETENTION, name, kept | {"memory": tenant.memory and tenant.memory.purposes})
    yield from of_tools(f"{name}/local", tenant.local_tools)
    for agent in tenant.a2a.offer:
        yield Item(Kind.PERMISSION, f"{name}/a2a/offer/{agent}", {})
    if tenant.knowledge:
        yield Item(Kind.DATA_SOURCE, f"{name}/knowledge", _some(tenant.knowledge, "sources", "signing_keys"))
    if tenant.memory:
        yield Item(Kind.DATA_SOURCE, f"{name}/memory", _some(tenant.memory, "personal_data", "shared_agents"))
    if tenant.run_code:
        yield Item(Kind.CODE_EXECUTION, name, tenant.run_code.model_dump(mode="json"))
    if scripts := tenant.skills.model_dump(mode="json", exclude_defaults=True):
        yield Item(Kind.CODE_EXECUTION, f"{name}/skills", scripts)
    if tenant.browser:
        yield Item(Kind.BROWSER, name, tenant.browser.model_dump(mode="json"))


def of_server(name: str, server: Server) -> Iterator[Item]:
    place = {"host": _host(server.url)} if server.url else {"program": PurePath(server.command or "").name}
    permissions = server.manifest.permissions if server.manifest else None
    yield Item(Kind.SERVER, name, place | {"sampling": server.sampling, "confined": permissions is not None})
    yield from of_permissions(f"{name}/manifest", permissions)
    yield from of_tools(name, server.tools)


def of_tools(server: str, contracts: Mapping[str, Contract]) -> Iterator[Item]:
    """A read counts by its contract too, which is what exempts it from approval and may verify results."""
    for tool, contract in contracts.items():
        facts = contract.model_dump(mode="json", exclude_defaults=True, exclude=_WORDING_AND_PACE)
        kind = Kind.DATA_SOURCE if contract.effect == "read" else Kind.WRITE_TOOL
        yield Item(kind, f"{server}/{tool}", facts | {"effect": contract.effect})


def of_remote(name: str, agent: RemoteAgent) -> Iterator[Item]:
    hosts = {"host": _host(agent.url), "endpoint": _host(agent.endpoint)}
    trust = _some(agent, "unsigned", "effect", "approval", "allow", "clearance")
    yield Item(Kind.REMOTE_AGENT, name, hosts | trust)
    yield Item(Kind.RETENTION, name, _some(agent, "retention_days"))


def of_permissions(name: str, permissions: Permissions | None) -> Iterator[Item]:
    if permissions:
        yield Item(Kind.PERMISSION, name, permissions.model_dump(mode="json"))


def _of_agent(name: str, agent: Agent) -> Item:
    return Item(Kind.PERMISSION, name, {"tools": sorted({t for step in agent.stages for t in step.tools})})


def _some(section: BaseModel, *settings: str) -> Json:
    return section.model_dump(mode="json", include=set(settings))


def _host(url: str | None) -> str | None:
    return urlsplit(url).netloc if url else None
