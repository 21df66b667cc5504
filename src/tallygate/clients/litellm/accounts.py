"""Makes a tenant of each team, and a grant of each key."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from tallygate.clients.litellm import limits
from tallygate.clients.litellm.blocks import Block, Remark
from tallygate.clients.litellm.export import BOOKKEEPING, Export
from tallygate.clients.litellm.limits import Limits
from tallygate.clients.litellm.routes import Routing
from tallygate.clients.plan import respelled
from tallygate.config.loader import checked
from tallygate.config.tenants import TenantSettings
from tallygate.core import clock
from tallygate.core.callers import Scope
from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json
from tallygate.identity import Grant

_DASHBOARD = "litellm-dashboard"
_MODEL_ROUTES = {"llm_api_routes", "openai_routes"}


@dataclass(frozen=True)
class Key:
    name: str
    tenant: str
    sha256: str = field(repr=False)
    grant: Grant
    expires_at: int | None
    spent: Decimal
    #: Why it is imported with its kill switch set.
    pauses: list[str]


@dataclass
class Team:
    tenant: str
    limits: Limits
    #: The limits of users within it, by their id.
    members: dict[str, Limits] = field(default_factory=dict)

    def settings(self) -> Json:
        """LiteLLM has no hourly guard, and one of 5% of a small budget would refuse ordinary calls."""
        settings = self.limits.caps() | ({} if self.limits.monthly is None else {"spend_guard": "alert"})
        return settings | ({} if self.limits.models is None else {"models": self.limits.models})


@dataclass
class Accounts:
    config: Block
    routing: Routing
    #: It gets the keys that have no team.
    main: Team
    #: The tenants that the gateway's file declares, and those that only its database has.
    declared: Json
    undeclared: Collection[str]
    renew_budgets: bool
    teams: dict[str, Team] = field(default_factory=dict)
    keys: list[Key] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)

    def add(self, export: Export) -> None:
        names = {
            id_: respelled(str(row.get("team_alias") or id_), "team") for id_, row in export.teams.items()
        }
        uses = Counter(name.lower() for name in names.values())
        for id_, row in export.teams.items():
            name = names[id_] if uses[names[id_].lower()] == 1 else respelled(f"{names[id_][:40]}-{id_}", "")
            try:
                self.teams[id_] = self._team(name, row)
            except Refusal as refusal:
                self.config.leave(f"team {name}", refusal)
        for number, row in enumerate(export.keys.values(), 1):
            name = str(row.get("key_alias") or f"LiteLLM key {number}")
            try:
                self.keys.append(self._key(name, row, export))
            except Refusal as refusal:
                self.config.leave(f"key {quoted(name)}", refusal)
        if export.total > len(export.keys):
            self.config.leave("keys", f"LiteLLM has {export.total}, and the export only {len(export.keys)}")

    def _limits(self, row: Block) -> Limits:
        found = limits.read(row, self.routing)
        self.notes += found.notes
        for block in (row, row.block("litellm_budget_table")):
            block.ignore(BOOKKEEPING)
        row.close()
        return found

    def _team(self, name: str, values: Json) -> Team:
        row = self.config.part(f"team {name}", values)
        members = [row.part(row.at("team_memberships"), member) for member in row.items("team_memberships")]
        team = Team(name, self._limits(row), {m.text("user_id"): self._limits(m) for m in members})
        wanted = checked(TenantSettings, team.settings())
        others = {*self.undeclared, *({*self.declared, self.main.tenant} - {name})}
        if name.lower() in map(str.lower, others):
            raise Refusal("another tenant has that name", hint="change its team_alias in the export")
        if name in self.declared and _is_looser(self.declared[name] or {}, wanted, team.limits.caps()):
            hint = "lower the tenant's, or change the team_alias in the export"
            raise Refusal("the tenant of that name has a higher budget or rate than the team", hint=hint)
        return team

    def _key(self, name: str, values: Json, export: Export) -> Key:
        row = self.config.part(f"key {quoted(name)}", values)
        row.ignore(["key_alias"])
        sha256, team_id, user = row.text("token"), row.text("team_id"), row.text("user_id")
        expires_at = _expiry(row)
        _refuse_unusable(row, sha256, team_id)
        if (team := self.teams.get(team_id) if team_id else self.main) is None:
            raise Refusal(f"its team {quoted(team_id)} is not in the export, or was not imported")
        if user and not team_id and user not in team.members:
            if user in export.users:
                team.members[user] = self._limits(row.part(f"user {user}", export.users[user]))
            else:
                row.leave("user_id", "the export has no such user, so that user's own limits are not known")
        own, member = self._limits(row), team.members.get(user, Limits())
        levels = {"the key": own, "its team": team.limits, "its user": member}
        if not self.renew_budgets and any(level.once for level in levels.values()):
            expires_at = min(filter(None, [expires_at, clock.month_bounds(clock.now() // clock.DAY)[1]]))
            note = "it expires before a one-off budget would be renewed, unless you pass --renew-budgets"
            self.notes.append(Remark(row.where, note))
        grant = {
            "scopes": [Scope.GATEWAY],
            "name": name,
            "users": [user] if member.caps() and user != "*" else [],
            "models": limits.narrowest(*(level.models for level in levels.values())),
        }
        pauses = [f"{whose}: {why}" for whose, level in levels.items() for why in level.pauses]
        bounds = [own, member, *([team.limits] if team_id else [])]
        throttles = dict.fromkeys(name for level in bounds for name in level.throttles)
        if throttles and not pauses and not any(level.caps() for level in bounds):
            pauses.append(f"it has no budget or rpm_limit to stand in for {', '.join(throttles)}")
        return Key(
            name, team.tenant, sha256, checked(Grant, grant | own.caps()), expires_at, own.spent, pauses
        )


def _refuse_unusable(row: Block, sha256: str, team_id: str) -> None:
    if not re.fullmatch(r"[0-9a-f]{64}", sha256):
        raise Refusal("its token is not a SHA-256 hash")
    if team_id == _DASHBOARD:
        raise Refusal("it is a session of LiteLLM's dashboard")
    if row.has("deleted_at"):
        raise Refusal("it was deleted")
    if (routes := row.names("allowed_routes")) and _MODEL_ROUTES.isdisjoint(routes):
        raise Refusal("its allowed_routes are not the model APIs as a whole")


def _expiry(row: Block) -> int | None:
    if not (text := row.text("expires")):
        return None
    try:
        expires_at = clock.from_datetime(datetime.fromisoformat(text))
    except ValueError:
        raise Refusal("its expiry is not an ISO 8601 time") from None
    if expires_at <= clock.now():
        raise Refusal("it has expired")
    return expires_at


def _is_looser(declared: Json, wanted: TenantSettings, caps: Collection[str]) -> bool:
    present = checked(TenantSettings, {name: declared[name] for name in caps if name in declared})
    return any(getattr(present, name) > getattr(wanted, name) for name in caps)
