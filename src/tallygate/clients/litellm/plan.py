"""Works out what importing LiteLLM's files would add. Nothing is written."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from tallygate.clients import yaml_edit
from tallygate.clients.files import Edit
from tallygate.clients.litellm import deployments, limits, servers, source
from tallygate.clients.litellm.accounts import Accounts, Key, Team
from tallygate.clients.litellm.blocks import Block, Remark
from tallygate.clients.litellm.environment import Environment, with_stand_ins
from tallygate.clients.litellm.export import Export
from tallygate.clients.litellm.routes import Routing
from tallygate.clients.plan import respelled, servers_of
from tallygate.clients.variables import Variable, referenced
from tallygate.config.fields import LOCAL
from tallygate.config.loader import checked, invalid
from tallygate.config.providers import Provider
from tallygate.config.schema import Deployment
from tallygate.config.tenants import TenantSettings
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json


@dataclass(frozen=True)
class Order:
    config: Path | None
    export: Export
    #: It gets the proxy's own budget, its MCP servers, and the keys that have no team.
    tenant: str
    #: The tenants that the database has.
    stored: Collection[str] = ()
    renew_budgets: bool = False


@dataclass
class Plan:
    #: What to add to the gateway's file, in its own shape.
    settings: Json = field(default_factory=dict)
    teams: list[Team] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    export: list[Variable] = field(default_factory=list)
    existing: list[str] = field(default_factory=list)
    skipped: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)


def make(order: Order, edit: Edit) -> Plan:
    """Leaves the new text in `edit`."""
    plan, before = Plan(), yaml_edit.section(edit.text)
    _check(before)
    values = source.read(order.config) if order.config else {}
    config = Block("", values, plan.skipped)
    taken = referenced(edit.text) | set(re.findall(r"(?:os\.environ/|\$\{)(\w+)", json.dumps(values)))
    declared = config.block("environment_variables")
    env = Environment(list(declared), taken)

    routing = Routing(before.get("providers") or {}, before.get("models") or {})
    routing.add(config, deployments.read(config, env, (order.config or edit.path).absolute().parent))
    plan.existing += [f"model {name}" for name in routing.existing]
    for section, now in (("providers", routing.providers), ("models", routing.models)):
        if new := {name: value for name, value in now.items() if name not in (before.get(section) or {})}:
            plan.settings[section] = new
    plan.notes += [*routing.notes, *_missing_extras(plan.settings.get("providers", {}))]

    tenants = before.get("tenants") or {}
    main = Team(order.tenant, limits.read(config.block("litellm_settings"), routing))
    checked(TenantSettings, main.settings())
    accounts = Accounts(config, routing, main, tenants, set(order.stored) - set(tenants), order.renew_budgets)
    accounts.add(order.export)
    plan.keys, plan.notes = accounts.keys, [*plan.notes, *main.limits.notes, *accounts.notes]
    plan.skipped += [Remark("litellm_settings", why) for why in main.limits.pauses]
    if main.limits.caps():
        plan.notes.append(Remark("litellm_settings", f"the proxy's budget holds only for {order.tenant}"))
    own_servers = dict(_servers(config.block("mcp_servers"), env, edit, order.tenant, plan))
    plan.teams = list(accounts.teams.values())
    is_needed = order.config and (plan.settings or plan.existing or own_servers or main.limits.caps())
    if is_needed or any(key.tenant == order.tenant for key in plan.keys):
        plan.teams.append(main)
    for team in plan.teams:
        _add_tenant(plan, team, tenants, own_servers if team is main else {})

    used = referenced(json.dumps(plan.settings))
    plan.export = env.needed(used)
    declared.ignore(declared)
    for name in sorted(set(declared) - referenced(edit.text) - used):
        declared.leave(name, "nothing that was imported reads it")
    # Opened so that each of its settings is listed with its own reason.
    config.block("general_settings")
    config.close()
    for section, members in plan.settings.items():
        edit.text = yaml_edit.merge(edit.text, (section,), members)
    return plan


def _check(before: Json) -> None:
    """New routes are tied to those that are there, so these must be sound."""
    if str(before.get("currency", "USD")).upper() != "USD":
        raise Refusal("LiteLLM's prices and budgets are in USD, and the config file has another currency")
    hint = "see: tallygate config check"
    tenants, providers = before.get("tenants") or {}, before.get("providers") or {}
    sections = (tenants, providers, before.get("models") or {})
    if not all(isinstance(s, dict) and all(isinstance(v, dict | None) for v in s.values()) for s in sections):
        raise Refusal("the config file has a list or text in place of settings", hint=hint)
    links = {name: _links(route or {}) for name, route in sections[2].items()}
    try:
        checked(Deployment, {"providers": with_stand_ins(providers), "models": links})
    except Refusal as refusal:
        raise Refusal(f"the config file has a mistake: {refusal}", hint=hint) from None


def _links(route: Json) -> Json:
    """Without its numbers, which may be variables."""
    links: Json = {name: route[name] for name in ("provider", "model", "deployments") if name in route}
    if isinstance(spread := links.get("deployments"), list):
        links["deployments"] = [_links(one) if isinstance(one, dict) else one for one in spread]
    return links


def _missing_extras(providers: Json) -> Iterator[Remark]:
    for name, settings in providers.items():
        try:
            Provider.model_validate(with_stand_ins(settings), context={"folder": Path()})
        except ValidationError as error:
            yield Remark(f"providers.{name}", str(invalid(error.errors())))


def _servers(
    given: Block, env: Environment, edit: Edit, tenant: str, plan: Plan
) -> Iterator[tuple[str, Json]]:
    present, used = servers_of(edit.text, tenant), {LOCAL}
    for own_name in given:
        name, values = respelled(own_name, "server"), given.take(own_name)
        if name in present:
            plan.existing.append(f"server {name}")
            continue
        try:
            if name in used:
                raise Refusal("its name is taken", hint="rename it")
            server = given.part(given.at(own_name), values)
            yield name, servers.settings_of(name, server, env, edit.path.absolute().parent)
        except Refusal as refusal:
            given.leave(own_name, refusal)
        else:
            used.add(name)
            server.close()
            plan.notes += [Remark(server.where, note) for note in env.rewriter.notes]
        env.rewriter.notes.clear()


def _add_tenant(plan: Plan, team: Team, declared: Json, own_servers: Json) -> None:
    name, where = team.tenant, f"tenants.{team.tenant}"
    settings = team.settings()
    if name in declared:
        present = declared[name] or {}
        plan.existing.append(f"tenant {name}")
        why = "the file has this tenant already, with another value, which stays"
        plan.skipped += [Remark(f"{where}.{s}", why) for s in settings if present.get(s) != settings[s]]
        settings = {}
    elif team.limits.monthly is None:
        plan.notes.append(Remark(where, "it had no budget, and gets the default budget and spend guard"))
    listed = (declared.get(name) or {}).get("users") or {}
    users = {user: caps for user, own in team.members.items() if user not in listed and (caps := own.caps())}
    settings |= {section: new for section, new in (("users", users), ("servers", own_servers)) if new}
    if settings or name not in declared:
        planned = plan.settings.setdefault("tenants", {})
        planned[name] = settings | planned.get(name, {})
