"""`tallygate import`."""

from pathlib import Path
from typing import Annotated

import typer
from pydantic import TypeAdapter, ValidationError

from tallygate.app.apply import DEFAULT_FILE, named_file
from tallygate.cli.output import AsJson, note, print_json, print_sections, visible
from tallygate.cli.questions import Yes, confirm
from tallygate.clients import plan as planning
from tallygate.clients import yaml_edit
from tallygate.clients.files import Edit
from tallygate.clients.litellm import export, source
from tallygate.config.fields import Name
from tallygate.core.errors import Refusal, quoted


def import_file(
    file: Annotated[Path, typer.Argument(help="An MCP client's config, or LiteLLM's config or export.")],
    tenant: Annotated[
        str, typer.Option(help="It gets the servers, and keys with no team. It is made if need be.")
    ],
    config: Annotated[Path | None, typer.Option(help="Default: tallygate.yaml.")] = None,
    keys: Annotated[
        list[Path] | None, typer.Option(help="An export of LiteLLM's teams, keys or users. Repeatable.")
    ] = None,
    renew_budgets: Annotated[
        bool,
        typer.Option("--renew-budgets", help="Let a budget that LiteLLM never renewed be a monthly one."),
    ] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Add a client's MCP servers, or a LiteLLM proxy's models, teams and keys, to tallygate.yaml.

    Secrets become ${VAR} references. Nothing is started, and nothing that is there is replaced.
    """
    try:
        TypeAdapter(Name).validate_python(tenant)
    except ValidationError:
        hint = "use up to 64 letters, digits, '-', '_' or '.'"
        raise Refusal(f"{quoted(tenant)} is not a valid name for a tenant", hint=hint) from None
    edit = Edit.of(named_file(config) or DEFAULT_FILE)
    kind = source.kind_of(file)
    if kind == "client":
        if keys:
            raise Refusal(f"--keys goes with a LiteLLM config, and {file} is none")
        return _import_servers(file, edit, tenant, yes=yes, as_json=as_json)
    from tallygate.cli.imports import litellm
    from tallygate.clients.litellm.plan import Order

    exported = export.read([*([file] if kind == "export" else []), *(keys or [])])
    order = Order(file if kind == "config" else None, exported, tenant, renew_budgets=renew_budgets)
    return litellm.run(order, edit, yes=yes, as_json=as_json)


def _import_servers(file: Path, edit: Edit, tenant: str, *, yes: bool, as_json: bool) -> None:
    is_new = tenant not in yaml_edit.section(edit.text, "tenants")
    plan = planning.make(file, edit, tenant)
    if not plan.servers and not plan.existing:
        reasons = "; ".join(f"{remark.server}: {remark.message}" for remark in plan.skipped)
        raise Refusal(visible(f"no server in {file} can be imported. {reasons}"), code="no_servers")
    if not (as_json and yes):
        print_sections(_description(plan, edit, tenant, is_new=is_new), err=as_json)
    if plan.servers:
        confirm(f"Write {edit.path}?", yes=yes)
        edit.write()
    if as_json:
        print_json({"file": str(edit.path), "tenant": tenant, **vars(plan)})
    elif plan.servers:
        first = "export the variables, then " if plan.export else ""
        note(f"Wrote {edit.path}. Next, {first}review and pin: tallygate server approve {tenant} --reads")
        note("--reads lets the tools that only read run at once. A tool with no contract asks a person.")


def _description(plan: planning.Plan, edit: Edit, tenant: str, *, is_new: bool) -> dict[str, list[str]]:
    path = edit.path
    settings = yaml_edit.render({"tenants": {tenant: {"servers": plan.servers}}}).splitlines()
    notes = [f"{remark.server}: {remark.message}" for remark in plan.notes]
    if is_new:
        notes.append(f"{path} will now own the tenant {tenant}, with the default limits")
    if edit.before is None:
        notes.append(f"once there is a {path}, `serve` offers only the models that it lists")
    return {
        f"To add to {path}:": settings if plan.servers else [],
        "Export these wherever tallygate runs. Their values were not copied:": [
            f"{variable.name}  ({variable.server}: {variable.source})" for variable in plan.export
        ],
        "Already there, and left as they are:": plan.existing,
        "Not imported:": [f"{remark.server}: {remark.message}" for remark in plan.skipped],
        "Notes:": notes,
    }
