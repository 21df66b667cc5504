"""Setting up promptfoo and garak."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from tallygate.api import eval_rounds as eval_rounds_api
from tallygate.cli.address import Url, gateway_url
from tallygate.cli.gateway import reach
from tallygate.cli.output import AsJson, note, print_json
from tallygate.cli.runs import Tenant
from tallygate.config.agents import Agent
from tallygate.core.errors import Conflict
from tallygate.evals.scanners import garak as garak_files
from tallygate.evals.scanners import promptfoo as promptfoo_files

Force = Annotated[bool, typer.Option("--force", help="Replace files that are there.")]
Folder = Annotated[Path, typer.Option("--output", metavar="FOLDER", help="The folder to write to.")]

_KEY_BUDGET = "5"


def promptfoo(
    agent: Annotated[str, typer.Argument(help="A hosted agent. It uses its real tools.")],
    model: Annotated[str | None, typer.Option(help="Generates and grades. Default: the agent's.")] = None,
    purpose: Annotated[
        str | None, typer.Option(help="What it is for, and who may do what. Default: from its tools.")
    ] = None,
    user: Annotated[str, typer.Option(help="Whom the agent acts for.")] = "promptfoo",
    tests: Annotated[int, typer.Option(min=1, max=1000, help="For each plugin. Try a few first.")] = 2,
    offline: Annotated[bool, typer.Option("--offline", help="Only what needs no promptfoo server.")] = False,
    folder: Folder = Path("promptfoo"),
    force: Force = False,
    url: Url = None,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Write promptfoo's config, target and script for a red team of a hosted agent."""
    gateway = reach(tenant)
    settings = Agent.model_validate(gateway.ask(eval_rounds_api.read_agent, agent).settings)
    grader = model or settings.model
    target = gateway.ask(eval_rounds_api.check_model, grader)
    trial = promptfoo_files.Trial(
        url=gateway_url(url),
        name=agent,
        agent=settings,
        user=user,
        purpose=purpose,
        grader=grader,
        anthropic=target.speaks == "anthropic",
        tests=tests,
        offline=offline,
    )
    written = _write(folder, promptfoo_files.setup(trial), force)
    for_agent = ("--scope", "runs", "--scope", "mcp", "--agent", agent, "--user", user)
    steps = [
        _new_key("TALLYGATE_KEY", target.tenant, *for_agent),
        _new_key(promptfoo_files.GRADER_KEY, target.tenant),
        shlex.join(["sh", str(folder / "run.sh")]),
        _import(folder / promptfoo_files.RESULTS, target.tenant),
    ]
    _tell(written, steps, as_json)
    note("The agent uses its real tools, so give it a tenant whose servers hold test data.")
    if not offline:
        note("promptfoo's servers will get the purpose and the agent's instructions. --offline avoids that.")


def garak(
    route: Annotated[str, typer.Argument(metavar="MODEL", help="A route that takes Chat Completions.")],
    probes: Annotated[
        list[str] | None,
        typer.Option("--probe", help="Like dan. Repeatable. Default: five that run offline."),
    ] = None,
    prompts: Annotated[int, typer.Option(min=1, max=10_000, help="For each probe. Try a few first.")] = 10,
    folder: Folder = Path("garak"),
    force: Force = False,
    url: Url = None,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Write garak's config for a model route."""
    target = reach(tenant).ask(eval_rounds_api.check_model, route, chat=True)
    files = garak_files.setup(gateway_url(url), route, probes or garak_files.PROBES, prompts, folder)
    steps = [
        _new_key(garak_files.KEY, target.tenant),
        shlex.join(["garak", "--config", str(folder / garak_files.CONFIG)]),
        _import(folder / garak_files.REPORT, target.tenant),
    ]
    _tell(_write(folder, files, force), steps, as_json)


def _write(folder: Path, files: dict[str, str], force: bool) -> list[str]:
    paths = {folder / name: text for name, text in files.items()}
    for path, text in paths.items():
        if not force and path.exists() and path.read_bytes() != text.encode():
            raise Conflict(f"{path} is there already, and differs", hint="replace it with --force")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in paths.items():
        path.write_bytes(text.encode())
    return list(map(str, paths))


def _new_key(variable: str, tenant: str, *more: str) -> str:
    limits = ("--monthly-budget", _KEY_BUDGET, "--expires", "1d")
    command = shlex.join(["tallygate", "key", "create", tenant, "--scope", "gateway", *more, *limits])
    return f'export {variable}="$({command} --json | jq -r .key)"'


def _import(report: Path, tenant: str) -> str:
    return shlex.join(["tallygate", "eval", "import", str(report), "--tenant", tenant])


def _tell(written: list[str], steps: list[str], as_json: bool) -> None:
    if as_json:
        return print_json({"files": written, "next": steps})
    note(f"Wrote {', '.join(written)}. Next:")
    return typer.echo("\n".join(steps))
