"""Works out what importing a client's file would add to the gateway's. Nothing is run or written."""

import json
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from tallygate.clients import entries, yaml_edit
from tallygate.clients.entries import Entry
from tallygate.clients.files import Edit
from tallygate.clients.translation import translate
from tallygate.clients.variables import Rewriter, Variable, referenced
from tallygate.config.fields import LOCAL
from tallygate.core.errors import Refusal, quoted
from tallygate.core.jsonio import Json

_NAME_LENGTH = 60


@dataclass(frozen=True)
class Remark:
    server: str
    message: str


@dataclass
class Plan:
    #: The settings to add, by server name.
    servers: dict[str, Json] = field(default_factory=dict)
    #: What must be in the gateway's environment.
    export: list[Variable] = field(default_factory=list)
    #: Names that the tenant has already, which are left as they are.
    existing: list[str] = field(default_factory=list)
    skipped: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)


def make(source: Path, config: Edit, tenant: str) -> Plan:
    """Leaves the new text in `config`."""
    found = entries.read(source)
    # A variable that the file has already may hold another tenant's secret.
    taken = referenced(config.text + json.dumps([entry.settings for entry in found], default=str))
    present = servers_of(config.text, tenant)
    plan = Plan()
    for name, entry in _named(found).items():
        if name in present:
            plan.existing.append(name)
            continue
        rewriter = Rewriter(entry, name, taken)
        try:
            plan.servers[name] = translate(entry, rewriter, config.path.absolute().parent)
        except Refusal as refusal:
            plan.skipped.append(Remark(entry.name, str(refusal)))
            continue
        renamed = [f"it was called {quoted(entry.name)}"] if name != entry.name else []
        plan.notes += [Remark(name, note) for note in sorted({*renamed, *rewriter.notes})]
        listed = {variable.name for variable in plan.export}
        plan.export += [variable for variable in rewriter.needed.values() if variable.name not in listed]
        taken.update(rewriter.needed)
    if plan.servers:
        config.text = yaml_edit.add(config.text, ("tenants", tenant, "servers"), plan.servers)
    return plan


def servers_of(text: str, tenant: str) -> set[str]:
    shared = yaml_edit.section(text, "shared_servers")
    return {
        *yaml_edit.section(text, "tenants", tenant, "servers"),
        *(
            name
            for name, it in shared.items()
            if isinstance(it, dict) and tenant in (it.get("tenants") or ())
        ),
    }


def respelled(name: str, otherwise: str) -> str:
    """As a valid name for a server or a tenant."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", plain).lstrip("-_.").rstrip("-")[:_NAME_LENGTH] or otherwise


def _named(found: list[Entry]) -> dict[str, Entry]:
    """Valid and distinct names. An entry that several projects repeat is taken once."""
    named: dict[str, Entry] = {}
    for entry in found:
        if any((other.name, other.settings) == (entry.name, entry.settings) for other in named.values()):
            continue
        name = base = respelled(entry.name, "server")
        number = 1
        while name in named or name == LOCAL:
            number += 1
            name = f"{base}-{number}"
        named[name] = entry
    return named
