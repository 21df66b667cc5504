"""A server that several tenants get, and what each of them gets of it."""

import re
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from tallygate.config.credentials import Credential
from tallygate.config.fields import HeaderValue, Name, Section, Url, mistake
from tallygate.config.server_secrets import secrets_of
from tallygate.config.servers import Server
from tallygate.core.errors import did_you_mean

PLACEHOLDER = "{tenant}"

_PATH = re.compile(r"(?:-[\w-]+=)?((?:~|\.\.?)?/.+|~)")
#: A file with any other suffix is taken for a program.
_DATA_SUFFIXES = ("", ".csv", ".db", ".duckdb", ".json", ".jsonl", ".sqlite", ".sqlite3")
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH")


class TenantsOwn(Section):
    """One tenant's settings for a shared server. `headers` and `env` add to the server's; others replace."""

    url: Url | None = Field(default=None, repr=False)
    """Its endpoint."""
    headers: dict[Name, HeaderValue] = Field(default_factory=dict, repr=False)
    """Its headers."""
    auth: Credential | None = None
    """How it gets a token."""
    args: list[str] | None = Field(default=None, repr=False)
    """Its arguments."""
    env: dict[str, str] = Field(default_factory=dict, repr=False)
    """Its environment."""
    cwd: str | None = None
    """Its working folder."""


class SharedServer(Server):
    """A server that several tenants get, each with its own process, folders, sessions and review.

    `{tenant}` in a setting stands for the tenant's name.
    """

    tenants: list[str]
    """The tenants that get it."""
    per_tenant: dict[str, TenantsOwn] = Field(default_factory=dict)
    """Settings that differ, by tenant."""
    in_common: list[Literal["credential", "storage"]] = Field(default_factory=list)
    """What its tenants are meant to have in common. Otherwise one credential or path for two is refused."""

    def of(self, tenant: str) -> Server:
        values = self.model_dump(include=set(Server.model_fields) - {"tools"}, exclude_defaults=True)
        own = self.per_tenant.get(tenant, TenantsOwn())
        replaced = {name.lower() for name in own.headers}
        headers = {name: value for name, value in self.headers.items() if name.lower() not in replaced}
        values |= own.model_dump(exclude_defaults=True)
        values |= {"headers": headers | own.headers, "env": self.env | own.env}
        return Server(**_filled(values, tenant), tools=self.tools)

    @model_validator(mode="after")
    def _keeps_tenants_apart(self) -> Self:
        for tenant in sorted(self.per_tenant.keys() - set(self.tenants)):
            hint = did_you_mean(tenant, self.tenants) or "add it to 'tenants'"
            raise mistake(f"{tenant!r} does not get this server", "per_tenant", tenant, hint=hint)
        specs = {tenant: self._checked(tenant) for tenant in self.tenants}
        for kind, find in (("credential", _credentials), ("storage", _storage)):
            held = {} if kind in self.in_common else {name: find(spec) for name, spec in specs.items()}
            for one, other in combinations(held, 2):
                if held[one] & held[other]:
                    raise mistake(
                        f"{one!r} and {other!r} would get the same {kind}",
                        hint=f"give each its own with 'per_tenant' or {PLACEHOLDER}, "
                        f"or allow it with 'in_common: [{kind}]'",
                    )
        return self

    def _checked(self, tenant: str) -> Server:
        try:
            return self.of(tenant)
        except ValidationError as error:
            first = error.errors()[0]
            raise mistake(first["msg"], "per_tenant", tenant, *first.get("ctx", {}).get("at", ())) from None


def _filled(value: Any, tenant: str) -> Any:
    if isinstance(value, dict):
        return {name: _filled(item, tenant) for name, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, tenant) for item in value]
    return value.replace(PLACEHOLDER, tenant) if isinstance(value, str) else value


def _credentials(spec: Server) -> set[str]:
    """With the other types, a client secret only identifies the gateway, and each token is a user's."""
    if spec.auth and spec.auth.type != "client_credentials":
        spec = spec.model_copy(update={"auth": None})
    # `secrets` is one list for all tenants, so an entry counts only where it is used.
    used = spec.model_dump_json(exclude={"secrets", "tools", "manifest"})
    return secrets_of(spec) - {secret for secret in spec.secrets if secret not in used}


def _storage(spec: Server) -> set[Path]:
    return {*_data_paths(spec), *([Path(spec.cwd)] if spec.cwd else [])}


def _data_paths(spec: Server) -> Iterator[Path]:
    for value in (*spec.args, *(value for name, value in spec.env.items() if name not in _SEARCH_PATHS)):
        if found := _PATH.fullmatch(value):
            path = Path(spec.cwd or "", found[1])
            if path.suffix in _DATA_SUFFIXES or (path.is_absolute() and path.is_dir()):
                yield path
