"""The `tallygate` command. Each module is a thin view of the same services as the API."""

import sys
from importlib import import_module

import typer

from tallygate.cli.output import fail
from tallygate.core.errors import Refusal
from tallygate.core.garbage import collect_seldom

#: Name: (`module:function` or `module:group`, help). Only the command in use is imported.
COMMANDS = {
    "serve": ("serve:serve", "Run the gateway."),
    "demo": ("demo:demo", "Watch attacks on a support agent being stopped. It needs no key."),
    "init": ("config:init", "Write a first tallygate.yaml."),
    "console": ("console:console", "Print a one-time link that signs you in to the console."),
    "doctor": ("doctor:doctor", "Check this installation, and say what to fix."),
    "config": ("config:group", "Check the config file, or print its schema."),
    "tenant": ("tenants:group", "Make, list, change and remove tenants."),
    "key": ("keys:group", "Make, list, rotate and revoke keys."),
    "usage": ("usage:usage", "Show what a tenant has spent."),
    "server": ("servers:group", "List MCP servers, review what they offer, and pin it."),
    "registry": ("registry:group", "List reviewed artifacts; approve, canary and roll back versions."),
    "scan": ("scan:scan", "Check an MCP config or a skill folder, with no gateway."),
    "supply": ("supply:group", "Sign artifacts, write SBOMs and check dependencies."),
    "skill": ("skills:group", "Scan, add, approve and export skills."),
    "remote": ("remotes:group", "List remote agents, review their cards, and pin them."),
    "sandbox": ("sandbox:group", "Run a command where it can reach nothing."),
    "tool": ("tools:group", "List and try tools through the gateway."),
    "import": ("imports:import_file", "Add a client's MCP servers, or a LiteLLM config, to tallygate.yaml."),
    "observe": ("observe:group", "See what flow and policy would stop, before they do."),
    "connect": ("connect:connect", "Print or write a client's settings for this gateway."),
    "bridge": ("bridge:bridge", "Serve the tool hub on standard input and output."),
    "exec": ("execute:execute", "Start an agent with a run token in place of real keys."),
    "run": ("runs:group", "List, show and end runs."),
    "approval": ("approvals:group", "List, approve and reject what waits for a person."),
    "operation": ("operations:group", "List writes whose outcome is unknown, and resolve them."),
    "policy": ("policy:group", "Test, activate, explain and roll back policies."),
    "agent": ("agents:group", "List hosted agents, and start and follow their runs."),
    "knowledge": ("knowledge:group", "Add, publish, search and delete documents."),
    "memory": ("memory:group", "List, review and delete what agents remember."),
    "erase": ("erase:erase", "Delete what is kept about a user, a source or a run."),
    "database": ("database:group", "Migrate, back up, restore, move and prune the database."),
    "secret": ("secrets:group", "Manage stored secrets and the master key."),
    "stop": ("switches:stop", "Set a kill switch."),
    "resume": ("switches:resume", "Lift a kill switch."),
    "switches": ("switches:listing", "List the kill switches that are set."),
    "alerts": ("alerts:alerts", "List recent alerts."),
    "incident": ("incidents:group", "Open an incident, find what it touched, and recover."),
    "redteam": ("redteam:group", "Replay attacks against a throw-away gateway."),
    "eval": ("evals:group", "List, compare and triage evaluation results; use promptfoo and garak."),
    "drill": ("drills:drill", "Rehearse a denial of wallet or a tool swap."),
    "threats": ("threats:group", "Check and draw a threat model."),
    "report": ("report:report", "Write the evidence that the controls work."),
    "audit": ("audit:group", "Export, checkpoint and verify the audit record."),
}


def main() -> None:
    collect_seldom()
    app = typer.Typer(
        help="A security gateway for AI agents.",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, (target, summary) in COMMANDS.items():
        module, _, attribute = target.partition(":")
        command = (
            getattr(import_module(f"{__name__}.{module}"), attribute) if sys.argv[1:2] == [name] else _unused
        )
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, help=summary, no_args_is_help=True)
        else:
            app.command(name, short_help=summary)(command)
    try:
        app(prog_name="tallygate")
    except Refusal as refusal:
        fail(refusal)
    except UnicodeEncodeError:
        fail(Refusal("an argument is not valid UTF-8"))
    except OSError as error:
        fail(
            Refusal(f"{error.filename}: {error.strerror}" if error.filename else str(error), code="os_error")
        )


def _unused() -> None:
    """Stands in the list of commands for one that is not being run."""
    raise Refusal("the command's name must come first")
