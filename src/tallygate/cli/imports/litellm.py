"""The part of `tallygate import` that takes LiteLLM's files."""

from collections.abc import Iterable
from dataclasses import replace

from tallygate.app.apply import DEFAULT_FILE, catch_up, file_in_use
from tallygate.app.installation import Installation
from tallygate.cli.imports import adoption
from tallygate.cli.output import note, print_json, print_sections, visible
from tallygate.cli.questions import confirm
from tallygate.clients import yaml_edit
from tallygate.clients.files import Edit
from tallygate.clients.litellm.accounts import Key
from tallygate.clients.litellm.blocks import Remark
from tallygate.clients.litellm.plan import Order, Plan, make
from tallygate.core import clock
from tallygate.core.errors import Refusal
from tallygate.core.jsonio import Json
from tallygate.identity import tenants
from tallygate.store import let_workers_catch_up


def run(order: Order, edit: Edit, *, yes: bool, as_json: bool) -> None:
    installation = _store_of(edit) if order.export.keys or order.export.teams else None
    if installation:
        with installation.database.connect() as connection:
            order = replace(order, stored=[tenant.name for tenant in tenants.every(connection)])
    plan = make(order, edit)
    if installation:
        adoption.leave_out_known(installation, plan)
    keys = [_shown(installation, key) for key in plan.keys] if installation else []
    if not (plan.settings or plan.keys or plan.existing):
        causes = "; ".join(_lines(plan.skipped)) or "it has no models, servers, teams or keys"
        raise Refusal(visible(f"nothing can be imported: {causes}"), code="nothing_to_import")
    if not (as_json and yes):
        print_sections(_description(plan, edit, keys), err=as_json)
    if plan.settings or plan.keys:
        confirm(f"Write {edit.path}" + (f", and {len(keys)} keys?" if keys else "?"), yes=yes)
    if plan.settings:
        edit.write()
    if installation and (plan.settings or plan.keys):
        catch_up(installation, with_servers=False)
        adoption.adopt(installation, plan)
        let_workers_catch_up()
    if as_json:
        remarks = {name: [r._asdict() for r in getattr(plan, name)] for name in ("skipped", "notes")}
        written = {"settings": plan.settings, "keys": keys, "export": plan.export, "existing": plan.existing}
        print_json({"file": str(edit.path), "tenant": order.tenant, **written, **remarks})
    elif plan.settings or plan.keys:
        first = "export the variables, then " if plan.export else ""
        paused = sum(bool(key["paused"]) for key in keys)
        done = f"Imported, with {paused} of the keys paused" if paused else "Imported"
        note(f"{done}. Next, {first}run: tallygate config check")
    else:
        note("There is nothing new to import.")


def _store_of(edit: Edit) -> Installation:
    installation = Installation()
    if (used := file_in_use(installation) or DEFAULT_FILE).resolve() != edit.path.resolve():
        hint = "import into that file, or name the other in TALLYGATE_CONFIG"
        raise Refusal(f"keys need their tenants, and this installation reads those from {used}", hint=hint)
    return installation


def _shown(installation: Installation, key: Key) -> Json:
    return {
        "id": installation.keys.imported_id(key.sha256),
        "tenant": key.tenant,
        **key.grant.model_dump(mode="json", exclude_defaults=True),
        "expires_at": key.expires_at and clock.iso(key.expires_at),
        "paused": key.pauses,
    }


def _description(plan: Plan, edit: Edit, keys: list[Json]) -> dict[str, list[str]]:
    def facts(key: Json) -> str:
        names = ("models", "monthly_budget", "requests_per_minute", "expires_at")
        given = {name: key[name] for name in names if key.get(name) is not None}
        return "".join(f", {name} {' '.join(v) if isinstance(v, list) else v}" for name, v in given.items())

    return {
        f"To add to {edit.path}:": yaml_edit.render(plan.settings).splitlines() if plan.settings else [],
        "Keys to import:": [f"{key['name']}: tenant {key['tenant']}{facts(key)}" for key in keys],
        "Paused until you run `tallygate resume key ID --tenant T`:": [
            f"{key['name']} ({key['id']}): {'; '.join(key['paused'])}" for key in keys if key["paused"]
        ],
        "Export these wherever tallygate runs. Their values were not copied:": [
            f"{variable.name}  ({variable.source})" for variable in plan.export
        ],
        "Already there, and left as they are:": plan.existing,
        "Not imported:": _lines(plan.skipped),
        "Notes:": _lines(plan.notes),
    }


def _lines(remarks: Iterable[Remark]) -> list[str]:
    return [f"{setting}: {message}" for setting, message in dict.fromkeys(remarks)]
